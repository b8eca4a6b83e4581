"""Read the attributes of TOSA ops, and restate their constants."""

import numpy as np
from mlir import ir

from ...core.editing import producer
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
