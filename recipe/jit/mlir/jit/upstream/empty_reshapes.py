"""Bufferization gives the static size 0 to a group that has a dynamic size and a 0, which its verifier refuses."""

from mlir import ir

from ..core.editing import insert, replace, walk
from ..core.indices import constant, fold
from .views import groups_of


def allocate(module: ir.Module) -> None:
    """The collapse of a tensor with no elements needs only its sizes."""
    for op in walk(module.operation, "tensor.collapse_shape"):
        source, type = op.operands[0], ir.ShapedType(op.result.type)
        if 0 not in ir.ShapedType(source.type).shape:
            continue
        groups = [group for axis, group in enumerate(groups_of(op)) if type.is_dynamic_dim(axis)]
        sizes = [
            [insert(op, "tensor.dim", [source, constant(op, axis)], ir.IndexType.get()).result for axis in group]
            for group in groups
        ]
        replace(op, [insert(op, "tensor.empty", [fold(op, "muli", *group) for group in sizes], type).result])
