"""Upstream lowers the padding of an empty tensor to an insertion past the end, which its verifier refuses."""

from mlir import ir

from ..core import indices
from ..core.editing import body, insert, replace, walk


def generate(module: ir.Module) -> None:
    """Every element of such a result comes from the op's body."""
    for op in walk(module.operation, "tensor.pad"):
        source, type = op.operands[0], ir.ShapedType(op.result.type)
        if 0 not in ir.ShapedType(source.type).shape:
            continue
        sizes = []
        for axis, amounts in enumerate(
            zip(*indices.mixed(op, list(op.operands)[1:], "static_low", "static_high"), strict=True)
        ):
            if type.is_dynamic_dim(axis):
                own = insert(op, "tensor.dim", [source, indices.constant(op, axis)], ir.IndexType.get()).result
                sizes.append(indices.fold(op, "addi", own, *amounts))
        new = ir.Operation.create(
            "tensor.generate", [type], sizes, regions=1, loc=op.location, ip=ir.InsertionPoint(op)
        )
        body(op).append_to(new.regions[0])
        replace(op, [new.result])
