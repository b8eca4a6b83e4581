"""What torch-mlir imports wrongly or crashes on. Such an op is replaced by its definition, or refused by name."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import onnx
from onnx import TensorProto, helper, numpy_helper

from . import Refusal, onnx_folding, onnx_graph

_NEWEST_OPSET = 29
"""That the node tests have been run for. The importer ignores attributes that it does not know."""
_SIGNED = TensorProto.INT8, TensorProto.INT16, TensorProto.INT32, TensorProto.INT64
_UNSIGNED = TensorProto.UINT8, TensorProto.UINT16, TensorProto.UINT32, TensorProto.UINT64
_FLOATS = TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.FLOAT, TensorProto.DOUBLE
_ELEMENTS = *_SIGNED, *_UNSIGNED, *_FLOATS, TensorProto.BOOL


@dataclass
class _Node:
    proto: onnx.NodeProto
    opset: int
    types: dict[str, Any]
    constants: dict[str, Any]

    def attribute(self, name: str, default: Any = None) -> Any:
        found = [helper.get_attribute_value(each) for each in self.proto.attribute if each.name == name]
        return default if not found else found[0].decode() if isinstance(found[0], bytes) else found[0]

    def name(self, position: int) -> str:
        """Of an input, or nothing if it is left out."""
        return str(self.proto.input[position]) if position < len(self.proto.input) else ""

    def element(self, position: int) -> int:
        return int(self.types.get(self.name(position), onnx.TypeProto()).tensor_type.elem_type)

    def shape(self, position: int) -> list[int | None]:
        dims = self.types.get(self.name(position), onnx.TypeProto()).tensor_type.shape.dim
        return [dim.dim_value if dim.HasField("dim_value") else None for dim in dims]

    def size(self, position: int) -> int:
        """Negative if it is dynamic."""
        shape = self.shape(position)
        return math.prod(size for size in shape if size is not None) * (-1 if None in shape else 1)

    def constant(self, position: int) -> Any:
        tensor = self.constants.get(self.name(position))
        return None if tensor is None else numpy_helper.to_array(tensor)


def _always(node: _Node) -> bool:
    return True


def _may_overshift(node: _Node) -> bool:
    amounts = node.constant(1)
    return amounts is None or bool(((amounts < 0) | (amounts >= 8 * amounts.itemsize)).any())


def _pads_past_the_end(node: _Node) -> bool:
    unusual = len(node.shape(0)) > 4 or max(node.attribute("dilations", [1])) > 1
    return bool(unusual and node.attribute("ceil_mode") and node.attribute("count_include_pad"))


_RANDOM = "Bernoulli Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike"
_FAULTS: list[tuple[str, str, Callable[[_Node], object]]] = [
    (_RANDOM, "", _always),
    ("DynamicQuantizeLinear HammingWindow LpNormalization MeanVarianceNormalization", "", _always),
    ("SoftmaxCrossEntropyLoss", "", _always),
    ("AveragePool", "with ceil_mode and count_include_pad, if dilated or in 3D", _pads_past_the_end),
    ("BitShift", "unless the amounts are constants less than the width", _may_overshift),
    ("DequantizeLinear", "for uint8 along an axis", lambda n: n.element(0) == TensorProto.UINT8 and n.size(1) != 1),
    ("Dropout", "in training mode", lambda n: n.name(2) and (n.constant(2) is None or n.constant(2).any())),
    ("Einsum", "for a scalar", lambda n: not n.shape(0)),
    ("GridSample", "in the mode nearest", lambda n: n.attribute("mode") == "nearest"),
    ("GroupedMatMul", "for empty tensors", lambda n: any(n.size(k) == 0 for k in range(3))),
    ("GRU LSTM RNN", "with sequence_lens or peepholes", lambda n: n.name(4) or n.name(7)),
    ("GRU LSTM RNN", "with clip or input_forget", lambda n: n.attribute("clip") or n.attribute("input_forget")),
    ("LogSoftmax", "for probabilities near 1", lambda n: n.opset >= onnx_graph.EXACT_LOG_SOFTMAX),
    ("LRN", "for float16", lambda n: n.element(0) == TensorProto.FLOAT16),
    ("Pad", "in the mode wrap", lambda n: n.attribute("mode") == "wrap"),
    ("QLinearMatMul", "for a batch", lambda n: len(n.shape(3)) > 2),
    ("QLinearConv QLinearMatMul", "with a scale for each channel", lambda n: n.size(1) != 1 or n.size(4) != 1),
    ("QuantizeLinear", "to uint16", lambda n: TensorProto.UINT16 in (n.element(2), n.attribute("output_dtype"))),
    ("Reshape", "with allowzero for an empty tensor", lambda n: n.attribute("allowzero") and n.size(0) == 0),
    (
        "ScatterElements",
        "for a mean of integers",
        lambda n: n.attribute("reduction") == "mean" and n.element(0) not in _FLOATS,
    ),
    ("SpaceToDepth", "in the mode CRD", lambda n: n.attribute("mode") == "CRD"),
    ("Unique", "if it is not sorted", lambda n: n.attribute("sorted") == 0),
]
"""Op types, the case in words, and a test for it."""


def _type_fault(type: Any) -> str:
    if type.WhichOneof("value") not in ("tensor_type", None):
        return f"a {type.WhichOneof('value').removesuffix('_type')} type"
    element = type.tensor_type.elem_type
    return f"the type {TensorProto.DataType.Name(element)}" if element and element not in _ELEMENTS else ""


def refuse_types(model: onnx.ModelProto) -> None:
    for name, type in onnx_folding.types_of(model.graph).items():
        outer = any(name == value.name for value in (*model.graph.input, *model.graph.output))
        if (fault := _type_fault(type)) and (outer or type.HasField("tensor_type")):
            raise Refusal(f"{name!r} has {fault}, which is not supported")


def refuse_nodes(model: onnx.ModelProto) -> None:
    every, opset = list(onnx_graph.graphs(model.graph)), onnx_graph.opset(model)
    types = {name: type for graph in every for name, type in onnx_folding.types_of(graph).items()}
    constants = {tensor.name: tensor for graph in every for tensor in graph.initializer}
    for proto in onnx_graph.nodes(model):
        if proto.domain not in ("", "com.microsoft") or not (proto.domain or onnx.defs.has(proto.op_type, opset)):
            raise Refusal(f"torch-mlir lacks the op {proto.domain or 'onnx'}.{proto.op_type}", proto.name)
        version = 0 if proto.domain else onnx.defs.get_schema(proto.op_type, opset).since_version
        if version > _NEWEST_OPSET:
            raise Refusal(f"torch-mlir would take {proto.op_type} of opset {version} for an older one", proto.name)
        node = _Node(proto, opset, types, constants)
        for names, case, applies in _FAULTS:
            if proto.op_type in names.split() and applies(node):
                raise Refusal(f"torch-mlir gets {proto.op_type} wrong {case}".strip(), proto.name)
