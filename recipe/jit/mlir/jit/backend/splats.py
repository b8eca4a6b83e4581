"""A large constant whose elements are all equal is filled in when it is needed, and not stored in the code."""

import math

from mlir import ir

from ..core.editing import insert, replace, splice, walk
from ..core.structured import traits

_MOST_ELEMENTS = 1 << 16


def fill(module: ir.Module) -> None:
    for op in walk(module.operation, "arith.constant"):
        type, value = op.result.type, op.attributes["value"]
        if not isinstance(type, ir.RankedTensorType) or math.prod(type.shape) <= _MOST_ELEMENTS:
            continue
        if not isinstance(value, ir.DenseElementsAttr) or not value.is_splat or type.encoding is not None:
            continue
        element, axes = type.element_type, range(type.rank)
        if isinstance(element, ir.ComplexType):
            one = insert(op, "complex.constant", [], element, value=value.get_splat_value()).result
        else:
            # Only a tensor can be a constant of an unsigned type.
            cell = ir.RankedTensorType.get([], element)
            one = insert(
                op, op.name, [], cell, value=ir.DenseElementsAttr.get_splat(cell, value.get_splat_value())
            ).result
        text = f"""%empty = tensor.empty() : {type}
          linalg.generic {traits(axes, [], [], axes)} ins(%one : {one.type}) outs(%empty : {type}) {{
          ^bb0(%new: {element}, %old: {element}):
            linalg.yield %new : {element}
          }} -> {type}"""
        replace(op, splice(op, text, one=one))
