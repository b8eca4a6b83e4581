"""Put constants in a form that LLVM takes, and takes quickly."""

import math

import numpy as np
from mlir import ir

from ..core import resources
from ..core.editing import children

_MANY_ROWS = 4096
_SHORT_ROW = 64


def _is_resource(attribute: ir.Attribute) -> bool:
    """Other than a weight, which backend/data.py deals with."""
    return resources.name(attribute) is not None and resources.weight_number(attribute) is None


def _resources(module: ir.Module) -> list[tuple[ir.Operation, ir.Attribute]]:
    globals = [op for op in children(module.body) if op.name == "memref.global" and "initial_value" in op.attributes]
    return [(op, value) for op in globals if _is_resource(value := op.attributes["initial_value"])]


def lacking(module: ir.Module) -> list[ir.Operation]:
    """The globals whose resource is left out of the source."""
    return [op for op, value in _resources(module) if resources.blob(value) is None]


def _is_plain(element: ir.Type) -> bool:
    return isinstance(element, ir.FloatType | ir.IntegerType) and element.width in (8, 16, 32, 64)


def decode(module: ir.Module) -> None:
    """Upstream lowers a resource only if it has axes, and its elements are numbers of whole bytes."""
    for op, value in _resources(module):
        type = ir.ShapedType(value.type)
        if type.rank and _is_plain(type.element_type):
            continue
        if (blob := resources.blob(value)) is not None:
            try:
                op.attributes["initial_value"] = dense(blob.tobytes(), type)
            except (ir.MLIRError, ValueError):
                continue  # its length is wrong, which upstream will report


def dense(data: bytes, type: ir.ShapedType) -> ir.Attribute:
    if isinstance(type.element_type, ir.IntegerType) and type.element_type.width == 1:
        truths = np.frombuffer(data, np.uint8).reshape(type.shape).astype(bool)
        return ir.Attribute.parse(f"dense<{str(truths.tolist()).lower()}> : {type}")
    return ir.Attribute.parse(f'dense<"0x{data.hex()}"> : {type}')


def flatten(module: ir.Module) -> None:
    """LLVM makes an object of each innermost row of a constant, which for 3x3 filters takes it many seconds.

    Code reaches a global through an untyped pointer, so only the global changes.
    """
    for op in children(module.body):
        if op.name != "llvm.mlir.global" or "value" not in op.attributes:
            continue
        value = op.attributes["value"]
        if not (_is_resource(value) or (isinstance(value, ir.DenseElementsAttr) and not value.is_splat)):
            continue
        type = ir.ShapedType(value.type)
        shape, element, count = type.shape, type.element_type, math.prod(type.shape)
        if math.prod(shape[:-1]) < _MANY_ROWS or not 0 < shape[-1] < _SHORT_ROW or not _is_plain(element):
            continue
        holder = ir.Module.parse(
            str(resources.held(value)).replace(f" : {type}}} {{\n", f" : tensor<{count}x{element}>}} {{\n", 1)
        )
        op.attributes["value"] = holder.operation.attributes["jit.value"]
        stored = ir.IntegerType.get_signless(element.width) if isinstance(element, ir.IntegerType) else element
        op.attributes["global_type"] = ir.TypeAttr.get(ir.Type.parse(f"!llvm.array<{count} x {stored}>"))
