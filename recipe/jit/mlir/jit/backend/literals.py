"""LLVM makes an object of each innermost row of a constant, which for 3x3 filters takes it many seconds."""

import math

from mlir import ir

from ..core.editing import children

_MANY_ROWS = 4096
_SHORT_ROW = 64


def _is_resource(attribute: ir.Attribute) -> bool:
    """The bindings do not give it its own class unasked."""
    try:
        ir.DenseResourceElementsAttr(attribute)
    except ValueError:
        return False
    return True


def flatten(module: ir.Module) -> None:
    """Code reaches a global through an untyped pointer, so only the global changes."""
    for op in children(module.body):
        if op.name != "llvm.mlir.global" or "value" not in op.attributes:
            continue
        value = op.attributes["value"]
        if not (isinstance(value, ir.DenseElementsAttr) or _is_resource(value)):
            continue
        shape, element = value.type.shape, value.type.element_type
        if math.prod(shape[:-1]) < _MANY_ROWS or shape[-1] >= _SHORT_ROW or not isinstance(element, ir.FloatType):
            continue
        # Only its text gives up the bytes of a resource.
        holder, count = ir.Module.create(), math.prod(shape)
        holder.operation.attributes["jit.value"] = value
        text = str(holder).replace(f" : {value.type}}} {{\n", f" : tensor<{count}x{element}>}} {{\n", 1)
        holder = ir.Module.parse(text)
        op.attributes["value"] = holder.operation.attributes["jit.value"]
        op.attributes["global_type"] = ir.TypeAttr.get(ir.Type.parse(f"!llvm.array<{count} x {element}>"))
