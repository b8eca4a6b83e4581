"""Accumulate sums and products in a wider type, and round them once."""

import math
from collections.abc import Collection

from mlir import ir

from ...core.editing import body, children, producer, replace, users, walk
from ...core.structured import Structure, structure
from ...core.terms import HALVES, element, is_sparse
from .accumulators import Body
from .generics import convert, empty, generic, has_room, round_after, written

_LONG = 1 << 12  # terms, whose sum in f32 can be off by 1e-4 of itself
_LONG_CONTRACTION = 1 << 20


def of_halves(module: ir.Module) -> bool:
    """In f32."""
    changed = False
    for op, nest in _reducing(module, (*HALVES, "f32")):
        changed |= _widen(op, nest, HALVES, "f32")
        changed |= _extend_factors(op, nest)
    return changed


def of_many_terms(module: ir.Module) -> bool:
    """Those of f32, in f64. A matmul or a convolution would take twice as long, so it must be known to need that."""
    changed = False
    for op, nest in _reducing(module, ("f32",)):
        sizes = [nest.size(loop) for loop in _summed(nest, -1)]
        known = math.prod(size for size in sizes if size is not None)
        if _is_contraction(op) and _read(nest, 0) != _read(nest, 1):
            long = known > _LONG_CONTRACTION
        else:
            long = known > _LONG or None in sizes
        if long and _widen(op, nest, ("f32",), "f64"):
            _extend_factors(op, nest)
            changed = True
    return changed


def _reducing(module: ir.Module, scalars: Collection[str]) -> list[tuple[ir.Operation, Structure]]:
    """The linalg ops that write an element of such a type more than once."""
    found = []
    for op in walk(module.operation, "linalg."):
        if not len(op.regions) or op.name == "linalg.map":
            continue
        outputs = [n for n in _outputs(op) if str(element(op.operands[n].type)) in scalars]
        used = any(users(body(op).arguments[n]) for n in outputs)
        if used and (nest := structure(op)) and any(_summed(nest, n) for n in outputs) and has_room(op):
            found.append((op, nest))
    return found


def _outputs(op: ir.Operation) -> range:
    return range(len(op.operands) - len(children(body(op))[-1].operands), len(op.operands))


def _summed(nest: Structure, operand: int) -> list[int]:
    return [loop for loop in range(nest.count) if loop not in nest.loops(operand)]


def _read(nest: Structure, operand: int) -> set[int]:
    return {loop for index in nest.indices[operand] for loop in index or ()}


def _widen(op: ir.Operation, nest: Structure, narrow: Collection[str], wide: str) -> bool:
    inner, positions = Body(op), _outputs(op)
    outputs = [
        output
        for output, value in enumerate(inner.accumulators)
        if str(value.type) in narrow and _summed(nest, positions[output]) and inner.carried(output)
    ]
    if not outputs:
        return False
    inner.widen(outputs, ir.Type.parse(wide))
    for output in outputs:
        start = op.operands[positions[output]]
        total = op.operands[positions[output]] = _extended(op, start, wide)
        if len(op.results):
            result = op.results[output]
            result.set_type(total.type)
            round_after(op, result, wide, convert(op, result, start))
        else:
            convert(op, total, start).move_after(op)
    return True


def _extended(op: ir.Operation, value: ir.Value, wide: str) -> ir.Value:
    target, source = empty(op, value, wide), producer(value)
    if source is not None and source.name == "tensor.empty":
        return target
    # The schedule knows a sum that starts from zero by its fill.
    if source is not None and source.name == "linalg.fill" and _is_zero(source.operands[0]):
        return written(generic(op, [], target, lambda old: old.like(0)))
    return written(convert(op, value, target))


def _is_zero(value: ir.Value) -> bool:
    op = producer(value)
    if op is None or op.name != "arith.constant" or not isinstance(value.type, ir.FloatType):
        return False
    return bool(op.attributes["value"] == ir.FloatAttr.get(value.type, 0.0))


def _is_contraction(op: ir.Operation) -> bool:
    names = [inner.name for inner in children(body(op)) if inner.name != "arith.extf"]
    return len(op.operands) == 3 and names == ["arith.mulf", "arith.addf", "linalg.yield"]


def _extend_factors(op: ir.Operation, nest: Structure) -> bool:
    """Converts the operands of a matmul or a convolution first, so that the schedule's kernels take it.

    That pays only if each element is used many times, which is so if each operand has a loop that the other lacks.
    """
    if not _is_contraction(op) or any(map(is_sparse, op.operands)):
        return False
    left, right = _read(nest, 0), _read(nest, 1)
    if left <= right or right <= left:
        return False
    changed = False
    for position, argument in enumerate(list(body(op).arguments)[:2]):
        if [cast.name for cast in users(argument)] == ["arith.extf"]:
            cast = users(argument)[0]
            op.operands[position] = _extended(op, op.operands[position], str(cast.result.type))
            argument.set_type(cast.result.type)
            replace(cast, [argument])
            changed = True
    return changed
