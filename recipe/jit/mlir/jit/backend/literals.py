"""Put constants in a form that LLVM takes, and takes quickly."""

import io
import math
import re

import numpy as np
from mlir import ir

from ..core.editing import children

_MANY_ROWS = 4096
_SHORT_ROW = 64
_BLOB = re.compile(r': "0x[0-9A-F]{8}([0-9A-F]*)"\n')  # its alignment comes first


def _is_resource(attribute: ir.Attribute) -> bool:
    """The bindings do not give it its own class unasked."""
    try:
        ir.DenseResourceElementsAttr(attribute)
    except ValueError:
        return False
    return True


def _held(value: ir.Attribute) -> ir.Module:
    """A module that has only `value`. Nothing but writing it gives up the bytes of a resource."""
    holder = ir.Module.create()
    holder.operation.attributes["jit.value"] = value
    return holder


def lacking(module: ir.Module) -> list[ir.Operation]:
    """The globals whose resource is left out of the source."""
    found = []
    for op in children(module.body):
        attributes = op.attributes
        if op.name == "memref.global" and "initial_value" in attributes and _is_resource(attributes["initial_value"]):
            value = attributes["initial_value"]
            count, written = math.prod(ir.ShapedType(value.type).shape), io.BytesIO()
            if count < _MANY_ROWS:
                missing = not _BLOB.search(str(_held(value)))
            else:
                _held(value).operation.write_bytecode(written)
                missing = written.tell() < count // 8
            found += [op] * missing
    return found


def _is_plain(element: ir.Type) -> bool:
    return isinstance(element, ir.FloatType | ir.IntegerType) and element.width in (8, 16, 32, 64)


def decode(module: ir.Module) -> None:
    """Upstream lowers a resource only if it has axes, and its elements are numbers of whole bytes."""
    for op in children(module.body):
        if op.name != "memref.global" or "initial_value" not in op.attributes:
            continue
        if not _is_resource(value := op.attributes["initial_value"]):
            continue
        type = ir.ShapedType(value.type)
        if type.rank and _is_plain(type.element_type):
            continue
        if blob := _BLOB.search(str(_held(value))):
            try:
                op.attributes["initial_value"] = _dense(blob[1], type)
            except (ir.MLIRError, ValueError):
                continue  # its length is wrong, which upstream will report


def _dense(digits: str, type: ir.ShapedType) -> ir.Attribute:
    if isinstance(type.element_type, ir.IntegerType) and type.element_type.width == 1:
        truths = np.frombuffer(bytes.fromhex(digits), np.uint8).reshape(type.shape).astype(bool)
        return ir.Attribute.parse(f"dense<{str(truths.tolist()).lower()}> : {type}")
    return ir.Attribute.parse(f'dense<"0x{digits}"> : {type}')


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
            str(_held(value)).replace(f" : {type}}} {{\n", f" : tensor<{count}x{element}>}} {{\n", 1)
        )
        op.attributes["value"] = holder.operation.attributes["jit.value"]
        stored = ir.IntegerType.get_signless(element.width) if isinstance(element, ir.IntegerType) else element
        op.attributes["global_type"] = ir.TypeAttr.get(ir.Type.parse(f"!llvm.array<{count} x {stored}>"))
