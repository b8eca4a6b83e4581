"""Refuse by name what torch-mlir imports wrongly, or crashes on. The onnx package's node tests found these."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import onnx
from onnx import TensorProto, helper, numpy_helper

from . import Refusal, onnx_folding, onnx_graph

_SIGNED = TensorProto.INT8, TensorProto.INT16, TensorProto.INT32, TensorProto.INT64
_UNSIGNED = TensorProto.UINT8, TensorProto.UINT16, TensorProto.UINT32, TensorProto.UINT64
_FLOATS = TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.FLOAT, TensorProto.DOUBLE
_ELEMENTS = *_SIGNED, *_UNSIGNED, *_FLOATS, TensorProto.BOOL


@dataclass
class _Node:
    proto: onnx.NodeProto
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

    def constant(self, position: int) -> Any:
        tensor = self.constants.get(self.name(position))
        return None if tensor is None else numpy_helper.to_array(tensor)


_FAULTS: list[tuple[str, str, Callable[[_Node], object]]] = []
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
    every = list(onnx_graph.graphs(model.graph))
    types = {name: type for graph in every for name, type in onnx_folding.types_of(graph).items()}
    constants = {tensor.name: tensor for graph in every for tensor in graph.initializer}
    for proto in onnx_graph.nodes(model):
        node = _Node(proto, types, constants)
        for names, case, applies in _FAULTS:
            if proto.op_type in names.split() and applies(node):
                raise Refusal(f"torch-mlir gets {proto.op_type} wrong {case}".strip(), proto.name)
