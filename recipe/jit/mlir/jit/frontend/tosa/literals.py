"""Read the attributes of TOSA ops, and restate their constants."""

import math

import numpy as np
from mlir import ir

from ...core import resources
from ...core.editing import producer
from ...core.terms import width
from .scalars import signless

RETYPE = "builtin.unrealized_conversion_cast"
"""The op between an unsigned tensor and the same bits without a sign."""


def number(attribute: ir.Attribute) -> float:
    if isinstance(attribute, ir.BoolAttr):
        return int(attribute.value)
    return attribute.value if isinstance(attribute, ir.FloatAttr) else ir.IntegerAttr(attribute).value


def integers(attribute: ir.Attribute) -> list[int]:
    if isinstance(attribute, ir.DenseI32ArrayAttr | ir.DenseI64ArrayAttr):
        return list(attribute)
    dense = ir.DenseElementsAttr(attribute)
    return [int(each) for each in np.array(dense).flat] if len(dense) else []


def uniform(value: ir.Value) -> float | None:
    """The number in every element, if `value` is such a constant."""
    source = producer(value)
    if source is None or source.name != "arith.constant":
        return None
    found = source.attributes["value"]
    return number(found.get_splat_value()) if isinstance(found, ir.DenseElementsAttr) and found.is_splat else None


def elements(value: ir.Value) -> "np.typing.NDArray[np.int64] | None":
    """Those of a constant of integers, as signed numbers, unless it is large enough to have been taken out."""
    source, type = producer(value), ir.ShapedType(value.type)
    if source is None or source.name != "arith.constant" or (bits := width(type.element_type)) not in (8, 16, 32):
        return None
    found = source.attributes["value"]
    if isinstance(found, ir.DenseElementsAttr):
        return np.array(integers(found), np.int64)
    data = None if resources.name(found) is None else resources.blob(found)
    if data is None or len(data) * 8 != math.prod(type.shape) * bits:
        return None
    return np.frombuffer(data, f"int{bits}").astype(np.int64)


def without_sign(attribute: ir.Attribute, type: ir.RankedTensorType) -> ir.Attribute:
    """The elements of a tensor of `type`, with the same bits."""
    if type.element_type == signless(type.element_type):
        return attribute
    # The bindings give no access to the bytes of a resource, or of integers of odd widths.
    holder = ir.Module.create()
    holder.operation.attributes["jit.value"] = attribute
    new = ir.RankedTensorType.get(type.shape, signless(type.element_type))
    return ir.Module.parse(str(holder).replace(f" : {type}}} {{\n", f" : {new}}} {{\n", 1)).operation.attributes[
        "jit.value"
    ]
