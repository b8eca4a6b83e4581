"""The sizes of an op's results, in terms of those that were known before it."""

from collections.abc import Callable

from mlir import ir

from ...core.editing import body, producer
from .checker import Checker
from .reading import Mixed, groups, integer, integers, is_ranked, last, mixed, operands, segments, static_shape, window
from .terms import Term, elements, total
from .values import HEAVY


def destination(value: ir.Value) -> ir.Value | None:
    """The operand of which `value` is a changed copy, if there is one."""
    op = producer(value)
    if op is None:
        return None
    given, position = operands(op), ir.OpResult(value).result_number
    if op.name in ("linalg.pack", "linalg.unpack", "tensor.insert", "tensor.insert_slice", "vector.transfer_write"):
        return given[1]
    if op.name in ("scf.for", "affine.for") and not keeps_shape(op, position):
        return None
    if op.name.startswith(("linalg.", "scf.for", "affine.for")):
        return given[position - len(op.results)]
    return None


def keeps_shape(loop: ir.Operation, position: int) -> bool:
    """Whether a tensor that a loop carries has the same sizes on each turn."""
    value: ir.Value | None = operands(last(body(loop)))[position]
    while value is not None and producer(value) is not None:
        value = destination(value)
    return value is not None and value == body(loop).arguments[position + 1]


def allocated(check: Checker, op: ir.Operation) -> list[Term]:
    """Of an op that has an operand for each dynamic size."""
    if op.name == "bufferization.alloc_tensor" and segments(op)[1]:
        return check.shape(segments(op)[1][0])
    rest = iter(operands(op)[{"tensor.splat": 1, "memref.realloc": 1, "memref.view": 2}.get(op.name, 0) :])
    return check.terms([next(rest) if size < 0 else size for size in static_shape(op.result)])


def kept(sizes: list[Mixed], part: ir.Value) -> list[Mixed]:
    """The sizes of a slice, without the ones that its type leaves out."""
    shape, found = static_shape(part), list[Mixed]()
    for size in sizes:
        wanted = shape[len(found) : len(found) + 1]
        if not isinstance(size, int) or size != 1 or wanted == [1]:
            found.append(size)
    return found


def expanded(check: Checker, op: ir.Operation) -> list[Term]:
    return check.terms(mixed(op, "static_output_shape", operands(op)[1:]))


def padding(check: Checker, op: ir.Operation) -> list[list[Term]]:
    _, low, high = segments(op)
    return [check.terms(mixed(op, "static_low", low)), check.terms(mixed(op, "static_high", high))]


def padded(check: Checker, op: ir.Operation) -> list[Term]:
    return [total(parts) for parts in zip(check.shape(op.operands[0]), *padding(check, op), strict=True)]


def joined(check: Checker, op: ir.Operation) -> list[Term]:
    axes = enumerate(zip(*map(check.shape, operands(op)), strict=True))
    return [total(sizes) if axis == integer(op, "dim") else sizes[0] for axis, sizes in axes]


def gathered_axes(op: ir.Operation) -> list[tuple[ir.Value, int]]:
    """For each axis of a gather's result or a scatter's source, the axis of the coordinates or the whole tensor."""
    (whole, coordinates), gathering = operands(op)[-2:], op.name == "tensor.gather"
    axes = [(coordinates, axis) for axis in range(len(static_shape(coordinates)) - 1)]
    rank, part = len(static_shape(whole)), op.result if gathering else op.operands[0]
    is_reduced = len(static_shape(part)) < len(axes) + rank
    dropped = integers(op, "gather_dims" if gathering else "scatter_dims") if is_reduced else []
    return axes + [(whole, axis) for axis in range(rank) if axis not in dropped]


def _collapsed(check: Checker, op: ir.Operation) -> list[Term]:
    sizes = check.shape(op.operands[0])
    return [elements(*(sizes[axis] for axis in group)) for group in groups(op)]


def _sliced(check: Checker, op: ir.Operation) -> list[Term]:
    return check.terms(kept(window(op)[1], op.result))


def _same(check: Checker, op: ir.Operation) -> list[Term]:
    return check.shape(op.operands[0]) if is_ranked(op.operands[0]) else []


ALLOCATIONS = (
    *("tensor.empty", "tensor.splat", "tensor.generate", "bufferization.alloc_tensor"),
    *("memref.alloc", "memref.alloca", "memref.realloc"),
)

_SHAPES: dict[str, Callable[[Checker, ir.Operation], list[Term]]] = {
    **dict.fromkeys((*ALLOCATIONS, "memref.view"), allocated),
    **dict.fromkeys(("tensor.cast", "memref.cast", "bufferization.to_tensor", "bufferization.to_buffer"), _same),
    **dict.fromkeys(("tensor.extract_slice", "memref.subview", "memref.reinterpret_cast"), _sliced),
    **dict.fromkeys(("tensor.expand_shape", "memref.expand_shape"), expanded),
    **dict.fromkeys(("tensor.collapse_shape", "memref.collapse_shape"), _collapsed),
    "tensor.pad": padded,
    "tensor.concat": joined,
}


def infer(check: Checker, op: ir.Operation, result: ir.Value) -> None:
    """A size that no rule gives is left to be read from the array."""
    if op.name in _SHAPES:
        sizes = _SHAPES[op.name](check, op)
    else:
        source = destination(result)
        sizes = check.shape(source) if source is not None and is_ranked(source) else []
    static = static_shape(result)
    if len(sizes) == len(static):
        check.values.shapes[result] = [
            Term(number) if number >= 0 else size if size.weight <= HEAVY else check.values.size(result, axis)
            for axis, (number, size) in enumerate(zip(static, sizes, strict=True))
        ]
