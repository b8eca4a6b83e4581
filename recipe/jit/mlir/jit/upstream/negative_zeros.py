"""The translation to LLVM IR makes +0 of an array whose elements are all -0."""

import itertools
import math

from mlir import ir

from ..core.editing import insert, replace, walk


def keep(module: ir.Module) -> None:
    for op in walk(module.operation, "llvm.mlir.global", "llvm.mlir.constant"):
        value = op.attributes["value"] if "value" in op.attributes else None  # noqa: SIM401 (there is no `get`)
        if not (isinstance(value, ir.DenseFPElementsAttr) and value.is_splat):
            continue
        number = value.get_splat_value()
        if not isinstance(number, ir.FloatAttr) or number.value or math.copysign(1, number.value) > 0:
            continue
        type = ir.ShapedType(value.type)
        if op.name == "llvm.mlir.global":
            _as_bits(op, type)
        elif type.rank > 1 and isinstance(value.type, ir.VectorType):
            _by_rows(op, value.type, number)


def _as_bits(op: ir.Operation, type: ir.ShapedType) -> None:
    """Code reaches a global through an untyped pointer, so only the global changes."""
    width, count = ir.FloatType(type.element_type).width, math.prod(type.shape)
    op.attributes["value"] = ir.Attribute.parse(f"dense<{-1 << width - 1}> : tensor<{count}xi{width}>")
    op.attributes["global_type"] = ir.TypeAttr.get(ir.Type.parse(f"!llvm.array<{count} x i{width}>"))


def _by_rows(op: ir.Operation, type: ir.VectorType, number: ir.Attribute) -> None:
    """A vector of several axes is an array of rows."""
    row_type = ir.VectorType.get(type.shape[-1:], type.element_type)
    row = insert(op, op.name, [], row_type, value=ir.DenseElementsAttr.get_splat(row_type, number)).result
    whole = insert(op, "llvm.mlir.poison", [], op.result.type).result
    for at in itertools.product(*map(range, type.shape[:-1])):
        position = ir.DenseI64ArrayAttr.get(list(at))
        whole = insert(op, "llvm.insertvalue", [whole, row], whole.type, position=position).result
    replace(op, [whole])
