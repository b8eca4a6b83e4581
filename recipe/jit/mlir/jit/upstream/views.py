"""Views of memrefs whose sizes or strides upstream computes wrongly, restated with explicit ones."""

from collections.abc import Sequence

from mlir import ir

from ..core.editing import insert, replace, walk
from ..core.indices import choose, fold, mixed
from ..core.signature import is_row_major


def groups_of(reshape: ir.Operation) -> list[list[int]]:
    groups = ir.ArrayAttr(reshape.attributes["reassociation"])
    return [[ir.IntegerAttr(axis).value for axis in ir.ArrayAttr(group)] for group in groups]


class _View:
    """The layout of the memref that `op` is a view of."""

    def __init__(self, op: ir.Operation) -> None:
        type, self.op = ir.MemRefType(op.operands[0].type), op
        base = ir.MemRefType.get([], type.element_type, memory_space=type.memory_space)
        indices = [ir.IndexType.get()] * (1 + 2 * type.rank)
        _, self.offset, *rest = insert(op, "memref.extract_strided_metadata", [op.operands[0]], base, *indices).results
        self.sizes: Sequence[ir.Value] = rest[: type.rank]
        self.strides: Sequence[ir.Value] = rest[type.rank :]

    def become(self, offset: ir.Value, sizes: Sequence[ir.Value], strides: Sequence[ir.Value]) -> None:
        type, gap = ir.MemRefType(self.op.result.type), ir.ShapedType.get_dynamic_size()
        known_strides, known_offset = type.get_strides_and_offset()
        known = {"offsets": [known_offset], "sizes": type.shape, "strides": known_strides}
        dynamic = [
            [value for value, number in zip(values, each, strict=True) if number == gap]
            for values, each in zip(([offset], sizes, strides), known.values(), strict=True)
        ]
        attributes: dict[str, object] = {
            f"static_{name}": ir.DenseI64ArrayAttr.get(each) for name, each in known.items()
        }
        attributes["operandSegmentSizes"] = ir.DenseI32ArrayAttr.get([1, *map(len, dynamic)])
        operands = [self.op.operands[0], *(value for values in dynamic for value in values)]
        replace(self.op, [insert(self.op, "memref.reinterpret_cast", operands, type, **attributes).result])


def reshape(module: ir.Module) -> None:
    """Upstream takes one dynamic size in each group for granted, and that a dynamic size is not one."""
    for op in walk(module.operation, "memref.expand_shape", "memref.collapse_shape"):
        expands = op.name == "memref.expand_shape"
        wide = ir.MemRefType((op.result if expands else op.operands[0]).type)
        dynamic = any(len(group) > 1 and any(map(wide.is_dynamic_dim, group)) for group in groups_of(op))
        if dynamic or (groups_of(op) and not expands and not is_row_major(wide)):
            (_expand if expands else _collapse)(op)


def _expand(op: ir.Operation) -> None:
    view, (sizes,) = _View(op), mixed(op, list(op.operands)[1:], "static_output_shape")
    strides = [
        fold(op, "muli", stride, *sizes[axis + 1 : group[-1] + 1])
        for stride, group in zip(view.strides, groups_of(op), strict=True)
        for axis in group
    ]
    view.become(view.offset, sizes, strides)


def _collapse(op: ir.Operation) -> None:
    view, dense, strides = _View(op), is_row_major(ir.MemRefType(op.operands[0].type)), []
    for first, *others in groups_of(op):
        # The stride of an axis of size one means nothing, except in a row-major layout.
        stride = view.strides[first]
        for axis in others:
            stride = view.strides[axis] if dense else choose(op, view.sizes[axis], 1, stride, view.strides[axis])
        strides.append(stride)
    sizes = [fold(op, "muli", *(view.sizes[axis] for axis in group)) for group in groups_of(op)]
    view.become(view.offset, sizes, strides)


def slice(op: ir.Operation, kept: list[int]) -> None:
    """Restates a subview that has only the axes `kept`."""
    view = _View(op)
    offsets, sizes, steps = mixed(op, list(op.operands)[1:], "static_offsets", "static_sizes", "static_strides")
    skipped = (fold(op, "muli", *pair) for pair in zip(offsets, view.strides, strict=True))
    strides = [fold(op, "muli", steps[axis], view.strides[axis]) for axis in kept]
    view.become(fold(op, "addi", view.offset, *skipped), [sizes[axis] for axis in kept], strides)
