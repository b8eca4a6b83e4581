"""Rules for the ops that move vectors to and from memory. A lane that is masked off may lie anywhere."""

from collections.abc import Sequence

import numpy as np
from mlir import ir

from ...core.editing import producer
from ...core.signature import is_row_major
from . import indices, maps
from .checker import INDEX, Checker
from .reading import element, integers, items, operands, parent, segments, static_shape
from .terms import Term, elements, greatest, least, total
from .writing import Writer, like

Span = tuple[Term, Term]
"""The first and last of some offsets. There are none if the first is the greater."""

_FAR = 1 << 62


def _extremes(check: Checker, offsets: ir.Value, mask: ir.Value) -> Span:
    writer = check.writer()
    wide = writer.resize(offsets, like(offsets.type, ir.IntegerType.get_signless(64)))
    ends = [writer.reduce(kind, writer.select(mask, wide, far)) for kind, far in (("minsi", _FAR), ("maxsi", -_FAR))]
    first, last = check.values.each(ends)
    return first, last


def _spans(check: Checker, shape: Sequence[int], mask: ir.Value | None) -> list[Span]:
    """Of the lanes that are on, along each axis."""
    if mask is None:
        return [(Term(0), Term(size - 1)) for size in shape]
    source = producer(mask)
    if source is not None and source.name in ("vector.create_mask", "vector.constant_mask") and shape:
        counts = check.terms(operands(source) or integers(source, "mask_dim_sizes"))
        return [(Term(0), least(count, Term(size)) - 1) for count, size in zip(counts, shape, strict=True)]
    type, spans = ir.VectorType.get(list(shape), ir.IntegerType.get_signless(32)), []
    for numbers in np.indices(shape, np.int32):
        lanes = check.writer().op("arith.constant", [], type, value=ir.DenseElementsAttr.get(numbers, type=type))
        spans.append(_extremes(check, lanes, mask))
    return spans


def _mask(op: ir.Operation) -> ir.Value | None:
    return parent(op).operands[0] if parent(op).name == "vector.mask" else None


def _reach(
    check: Checker, array: ir.Value, starts: Sequence[ir.Value], spans: dict[int, Span], open: Sequence[int] = ()
) -> None:
    """`spans` is by axis of the array. The op itself stops at the end of an `open` axis."""
    unless = [first - last - 1 for first, last in spans.values()]
    for axis, (start, size) in enumerate(zip(starts, check.shape(array), strict=True)):
        first, last = spans.get(axis, (Term(0), Term(0)))
        wrapping, exact = (
            [index + first] + [size - 1 - index - last] * (axis not in open)
            for index in (check.values.wrapping(start), check.values.exact(start))
        )
        if wrapping == exact or axis in open or not check.settles(INDEX, wrapping, unless):
            check.require(INDEX, exact, unless)


def _shape(op: ir.Operation) -> list[int] | None:
    """Of the vector that is moved, unless that is scalable."""
    types = [value.type for value in (*op.results, *reversed(operands(op))) if isinstance(value.type, ir.VectorType)]
    type = ir.VectorType(op.operands[0].type if op.name == "vector.transfer_write" else types[0])
    return None if type.scalable else list(type.shape)


def contiguous(check: Checker, op: ir.Operation) -> None:
    array, *rest = operands(op)[op.name in ("vector.store", "affine.vector_store") :]
    count, shape = len(static_shape(array)), _shape(op)
    if shape is None:
        return
    starts, mask = rest[:count], rest[count] if op.name.startswith("vector.") and rest[count:] else None
    if op.name.startswith("affine."):
        map, writer = op.attributes["map"], check.writer()
        indices.evaluate(check, maps.results(map), rest)
        starts = [writer.op("affine.apply", rest, ir.IndexType.get(), map=maps.extract(map, n)) for n in range(count)]
    if isinstance(element(array.type), ir.VectorType):
        shape = []
    if op.name in ("vector.expandload", "vector.compressstore") and mask is not None:
        writer = check.writer()
        on = writer.reduce("add", writer.resize(mask, like(mask.type, ir.IntegerType.get_signless(32)), signed=False))
        spans = [(Term(0), check.values.exact(on) - 1)]
    else:
        spans = _spans(check, shape, mask)
    for first, last in spans[: max(0, len(spans) - count)]:
        check.require(INDEX, [-last], unless=[first - last - 1])
    _reach(check, array, starts, dict(zip(reversed(range(count)), reversed(spans), strict=False)))


def transfer(check: Checker, op: ir.Operation) -> None:
    writing, parts, shape = op.name == "vector.transfer_write", segments(op), _shape(op)
    if shape is None:
        return
    (array,), starts, mask = parts[writing], parts[1 + writing], parts[3][0] if parts[3] else _mask(op)
    results = zip(
        maps.results(op.attributes["permutation_map"]), shape, items(op.attributes["in_bounds"]), strict=False
    )
    # A mask's axes are in the array's order.
    moved = sorted(
        (node.number, size, ir.BoolAttr(flag).value) for node, size, flag in results if node.kind == "operand"
    )
    spans = _spans(check, [size for _, size, _ in moved], mask)
    open = [axis for axis, _, in_bounds in moved if not in_bounds]
    _reach(check, array, starts, {axis: span for (axis, _, _), span in zip(moved, spans, strict=True)}, open)
    # The lanes that are left of an axis are counted in 32 bits, so a start far past its end would find some.
    for axis in open:
        size, writer = check.shape(array)[axis], check.writer()
        if not check.facts.proves(size - check.values.exact(starts[axis])):
            op.operands[1 + writing + axis] = writer.arith("minsi", starts[axis], writer.number(size))


def scattered(check: Checker, op: ir.Operation) -> None:
    """The offsets of a gather or a scatter may run through all the rows of an array that has no gaps."""
    array, *rest = operands(op)
    shape = check.shape(array)
    *starts, offsets, mask = rest[: len(shape) + 2]
    if _shape(op) is None or not starts:
        return
    outer = _mask(op)
    mask = mask if outer is None else check.writer().arith("andi", mask, outer)
    first, last = _extremes(check, offsets, mask)
    if isinstance(array.type, ir.MemRefType) and not is_row_major(array.type):
        _reach(check, array, starts, {len(shape) - 1: (first, last)})
        return
    base = total([start * elements(*shape[axis + 1 :]) for axis, start in enumerate(check.terms(starts))])
    check.require(INDEX, [base + first, elements(*shape) - 1 - base - last], unless=[first - last - 1])


def mask(check: Checker, op: ir.Operation) -> None:
    """Its bounds too are compared in 32 bits, and the checks count on the lanes that they leave."""
    if ir.VectorType(op.result.type).scalable:
        return
    for axis, (count, size) in enumerate(zip(check.terms(operands(op)), static_shape(op.result), strict=False)):
        if not count.fits(32):
            writer = Writer(op)
            clamped = writer.arith("maxsi", writer.arith("minsi", op.operands[axis], size), 0)
            op.operands[axis], check.values.terms[clamped] = clamped, greatest(least(count, Term(size)), Term(0))
