"""Compute the small constants of an ONNX graph, since the importer needs axes and shapes as literals."""

import math
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from . import INLINE_ELEMENTS

_FOLDED = {
    *("Add", "Cast", "CastLike", "Concat", "Constant", "ConstantOfShape", "Div", "Equal", "Expand", "Gather"),
    *("Greater", "Identity", "Less", "Max", "Min", "Mod", "Mul", "Neg", "Range", "ReduceProd", "Reshape", "Shape"),
    *("Size", "Slice", "Sqrt", "Squeeze", "Sub", "Transpose", "Unsqueeze", "Where"),
}


def types_of(graph: onnx.GraphProto) -> dict[str, Any]:
    types = {value.name: value.type for value in (*graph.output, *graph.value_info, *graph.input)}
    return types | {each.name: helper.make_tensor_type_proto(each.data_type, each.dims) for each in graph.initializer}


def _static(type: Any) -> list[int] | None:
    known = type is not None and type.tensor_type.HasField("shape")
    dims = type.tensor_type.shape.dim if known else ()
    return [dim.dim_value for dim in dims] if known and all(dim.HasField("dim_value") for dim in dims) else None


def _value(node: onnx.NodeProto, opset: int, values: dict[str, Any], types: dict[str, Any]) -> NDArray[Any] | None:
    if node.op_type == "Constant" and node.attribute[0].name == "value":
        return np.asarray(numpy_helper.to_array(node.attribute[0].t))
    inputs = {name: values.get(name) for name in node.input if name}
    if node.op_type in ("Shape", "Size") and (shape := _static(types.get(node.input[0]))) is not None:
        inputs[node.input[0]] = np.broadcast_to(0, shape)
    elif node.op_type in ("ConstantOfShape", "Expand", "Range"):
        shape = _static(types.get(node.output[0]))
        if shape is None or math.prod(shape) > INLINE_ELEMENTS:
            return None
    if any(value is None for value in inputs.values()):
        return None
    from onnx.reference import ReferenceEvaluator

    return np.asarray(ReferenceEvaluator(node, opsets={"": opset}).run(None, inputs)[0])


def _fold(graph: onnx.GraphProto, opset: int) -> bool:
    """Tells whether anything changed."""
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    types, folded, outputs = types_of(graph), [], {value.name for value in graph.output}
    for number, node in enumerate(graph.node):
        if node.op_type == "CastLike" and node.input[1] in types and types[node.input[1]].tensor_type.elem_type:
            node.op_type = "Cast"
            node.attribute.append(helper.make_attribute("to", types[node.input.pop()].tensor_type.elem_type))
        if node.op_type in _FOLDED and not node.domain and node.output[0] not in outputs:
            value = _value(node, opset, values, types)
            if value is not None and value.size <= INLINE_ELEMENTS:
                values[node.output[0]] = value
                graph.initializer.append(numpy_helper.from_array(value, node.output[0]))
                folded.append(number)
    for number in reversed(folded):
        del graph.node[number]
    return bool(folded)


def settle(model: onnx.ModelProto, opset: int) -> onnx.ModelProto:
    """Known constants give shapes, and known shapes give constants."""
    while True:
        model = onnx.shape_inference.infer_shapes(model, data_prop=True)
        if not _fold(model.graph, opset):
            return model
