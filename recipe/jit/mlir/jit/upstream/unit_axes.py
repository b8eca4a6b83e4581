"""Upstream guesses which axes a rank-reducing slice drops, and guesses wrongly if it also keeps one of size one.

A dynamic size may become one when it is folded.
"""

from mlir import ir

from ..core import indices
from ..core.editing import insert, walk
from . import views

_INSERTIONS = ("tensor.insert_slice", "tensor.parallel_insert_slice")


def spell_out(module: ir.Module) -> None:
    """Where a guess could be wrong, a slice keeps all of its axes and a reshape drops them."""
    for op in walk(module.operation, "tensor.extract_slice", "memref.subview", *_INSERTIONS):
        part = ir.ShapedType((op.operands[0] if op.name in _INSERTIONS else op.result).type)
        sizes = indices.numbers(op, "static_sizes")
        if len(sizes) == part.rank or all(size > 1 for size in part.shape):
            continue
        kept = _kept(sizes, part.shape)
        if op.name == "memref.subview":
            views.slice(op, kept)
            continue
        if 1 not in part.shape and not _may_change_order(sizes, kept):
            continue  # a reshape of a slice with dynamic strides would be a copy
        whole = ir.RankedTensorType.get(sizes, part.element_type)
        ranges = (range(start, end) for start, end in zip([0, *kept[1:]], [*kept[1:], len(sizes)], strict=True))
        i64 = ir.IntegerType.get_signless(64)
        groups = ir.ArrayAttr.get([ir.ArrayAttr.get([ir.IntegerAttr.get(i64, n) for n in each]) for each in ranges])
        (_insert if op.name in _INSERTIONS else _extract)(op, whole, groups)


def _kept(sizes: list[int], shape: list[int]) -> list[int]:
    kept: list[int] = []
    for axis, size in enumerate(sizes):
        if len(kept) < len(shape) and size == shape[len(kept)]:
            kept.append(axis)
    return kept


def _may_change_order(sizes: list[int], kept: list[int]) -> bool:
    """Whether a kept axis that may be one comes before one that may not be, and that before a dropped one."""
    last = max(set(range(len(sizes))) - set(kept))
    before = [sizes[axis] for axis in kept if axis < last]
    return any(size <= 1 and set(before[n + 1 :]) - {1} for n, size in enumerate(before))


def _extract(op: ir.Operation, whole: ir.Type, groups: ir.Attribute) -> None:
    full = op.clone(ir.InsertionPoint(op)).operation
    full.result.set_type(whole)
    collapsed = insert(op, "tensor.collapse_shape", [full.result], op.result.type, reassociation=groups)
    op.result.replace_all_uses_with(collapsed.result)
    op.erase()


def _insert(op: ir.Operation, whole: ir.Type, groups: ir.Attribute) -> None:
    _, _, offsets, count, _ = ir.DenseI32ArrayAttr(op.attributes["operandSegmentSizes"])
    operands = [op.operands[0], *list(op.operands)[2 + offsets :][:count]]
    before = op if len(op.results) else ir.InsertionPoint(op).block.owner.operation
    shape = op.attributes["static_sizes"]
    expanded = insert(before, "tensor.expand_shape", operands, whole, reassociation=groups, static_output_shape=shape)
    op.operands[0] = expanded.result
