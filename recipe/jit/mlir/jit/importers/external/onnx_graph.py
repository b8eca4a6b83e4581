"""Read an ONNX model without its weights, and restate it in the form that torch-mlir's importer takes."""

import contextlib
import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.inliner
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from . import INLINE_ELEMENTS, Refusal, onnx_folding
from .store import Store

_OLDEST_OPSET = 17
EXACT_LOG_SOFTMAX = 29
"""The opset from which the definition of LogSoftmax keeps the digits of a probability near 1."""


def graphs(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    """With the branches and loop bodies in it."""
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs(attribute.g)


def nodes(model: onnx.ModelProto) -> list[onnx.NodeProto]:
    return [node for graph in graphs(model.graph) for node in graph.node]


def opset(model: onnx.ModelProto) -> int:
    return int(max((each.version for each in model.opset_import if not each.domain), default=_OLDEST_OPSET))


def _array(tensor: onnx.TensorProto, folder: Path) -> NDArray[Any]:
    """onnx would read external data into memory, and refuses the links in Hugging Face's cache."""
    if tensor.data_location != onnx.TensorProto.EXTERNAL:
        return np.asarray(numpy_helper.to_array(tensor))
    entries = {entry.key: entry.value for entry in tensor.external_data}
    name = Path(entries["location"])
    if name.is_absolute() or ".." in name.parts:
        raise Refusal(f"the weights of {tensor.name!r} are in {str(name)!r}, which is outside the model's folder")
    if not (folder / name).is_file():
        raise Refusal(f"the weights of {tensor.name!r} are in {folder / name}, which is missing")
    dtype, offset = np.dtype(helper.tensor_dtype_to_np_dtype(tensor.data_type)), int(entries.get("offset", 0))
    if offset + math.prod(tensor.dims) * dtype.itemsize > (folder / name).stat().st_size:
        raise Refusal(f"the weights of {tensor.name!r} are in {folder / name}, which is too short")
    return np.asarray(np.memmap(folder / name, dtype, "r", offset, tuple(tensor.dims)))


def read(path: Path, store: Store) -> tuple[onnx.ModelProto, dict[str, str]]:
    """Each large constant becomes an input. Also gives the resource of each such input."""
    try:
        model = onnx.load(path, "protobuf", load_external_data=False)
    except DecodeError:
        raise Refusal("this ONNX file is damaged or cut short") from None
    if not model.graph.output:
        raise Refusal("this ONNX file has no graph with outputs")
    main, weights, every = model.graph, {}, list(graphs(model.graph))
    defaults = {tensor.name for tensor in main.initializer}
    for n in reversed(range(len(main.input))):
        if main.input[n].name in defaults:
            del main.input[n]
    # Two branches may use one name for different values.
    uses = Counter(name for node in nodes(model) for name in node.output)
    uses.update(value.name for graph in every for value in (*graph.initializer, *graph.output))

    def set_aside(name: str, tensor: onnx.TensorProto) -> bool:
        if math.prod(tensor.dims) > INLINE_ELEMENTS and uses[name] == 1:
            weights[name] = store.add(_array(tensor, path.parent))
            main.input.append(helper.make_tensor_value_info(name, tensor.data_type, tensor.dims))
            return True
        # The importer reads raw data of every type, and the other fields only of some.
        tensor.CopyFrom(numpy_helper.from_array(_array(tensor, path.parent), tensor.name))
        return False

    for graph in every:
        for n in reversed(range(len(graph.initializer))):
            if set_aside(graph.initializer[n].name, graph.initializer[n]):
                del graph.initializer[n]
        for n, node in reversed(list(enumerate(graph.node))):
            if any(
                set_aside(node.output[0], each.t)
                for each in node.attribute
                if each.name == "value" and each.HasField("t")
            ):
                del graph.node[n]
    # A message keeps the memory of what was deleted from it.
    return onnx.ModelProto.FromString(model.SerializeToString()), weights


def fix_sizes(
    model: onnx.ModelProto, inputs: list[onnx.ValueInfoProto], shapes: dict[str, list[int]] | list[list[int]]
) -> None:
    known = {value.name: value.type.tensor_type for value in inputs}
    named = shapes if isinstance(shapes, dict) else dict(zip(known, shapes, strict=False))
    if len(named) != len(shapes) or named.keys() - known.keys():
        raise Refusal(f"example_inputs do not fit the model's inputs, which are {', '.join(known)}")
    for name, shape in named.items():
        dims = known[name].shape.dim
        fits = len(dims) == len(shape) and all(d.dim_value in (0, -1, n) for d, n in zip(dims, shape, strict=True))
        if known[name].HasField("shape") and not fits:
            raise Refusal(f"the example of {name!r} has the shape {tuple(shape)}, which the model does not take")
        known[name].CopyFrom(helper.make_tensor_type_proto(known[name].elem_type, shape).tensor_type)
    for name, type in known.items():
        if type.elem_type and not type.HasField("shape"):
            raise Refusal(f"the model does not give the rank of its input {name!r}: pass example_inputs")
    # Some exporters write -1 for a dynamic size.
    for graph in graphs(model.graph):
        for value in (*graph.input, *graph.value_info, *graph.output):
            for dim in value.type.tensor_type.shape.dim:
                if dim.dim_value < 0:
                    dim.ClearField("dim_value")


def normalise(model: onnx.ModelProto) -> onnx.ModelProto:
    for each in (*model.opset_import, *nodes(model)):
        each.domain = "" if each.domain == "ai.onnx" else each.domain
    model.ir_version = max(model.ir_version, 8)
    if model.functions:
        model = onnx.inliner.inline_local_functions(model, convert_version=True)
    _name_layers(model)
    if opset(model) < 9 and (scans := [node for node in nodes(model) if node.op_type == "Scan"]):
        raise Refusal("onnx cannot raise a Scan of opset 8 without losing its batch", scans[0].name)
    if opset(model) < _OLDEST_OPSET:
        model = onnx.version_converter.convert_version(model, _OLDEST_OPSET)
    logarithms = any(node.op_type in ("LogSoftmax", "SoftmaxCrossEntropyLoss") for node in nodes(model))
    if logarithms and opset(model) < EXACT_LOG_SOFTMAX <= onnx.defs.onnx_opset_version():
        # The converter lacks some ops, and the older form loses only a rounding error of 1.
        with contextlib.suppress(RuntimeError, onnx.version_converter.ConvertError):
            model = onnx.version_converter.convert_version(model, EXACT_LOG_SOFTMAX)
    _name_layers(model)
    return onnx_folding.settle(model, opset(model))


def expand(model: onnx.ModelProto, node: onnx.NodeProto) -> onnx.ModelProto | None:
    """With ONNX's own definition in the place of each node of that type, if there is one."""
    if not onnx.defs.has(node.op_type, node.domain):
        return None
    schema = onnx.defs.get_schema(node.op_type, domain=node.domain)
    if not schema.has_function and not schema.has_context_dependent_function:
        return None
    try:
        model = onnx.inliner.inline_selected_functions(
            model, [(node.domain, node.op_type)], inline_schema_functions=True
        )
    except (RuntimeError, ValueError, onnx.checker.ValidationError):
        return None
    _name_layers(model, f"{node.op_type}/")
    return onnx_folding.settle(model, opset(model))


def _name_layers(model: onnx.ModelProto, prefix: str = "") -> None:
    for number, node in enumerate(nodes(model)):
        node.name = node.name or f"{prefix}{node.op_type}_{number}"
