"""An ONNX file, through torch-mlir."""

from pathlib import Path
from typing import Any

from . import onnx_faults, onnx_graph
from .store import Store


def convert(folder: Path, path: str, shapes: dict[str, list[int]] | list[list[int]]) -> tuple[str, dict[str, Any]]:
    """`shapes` fixes the sizes of inputs."""
    store = Store(folder)
    model, weights = onnx_graph.read(Path(path), store)
    inputs = [value for value in model.graph.input if value.name not in weights]
    onnx_graph.fix_sizes(model, inputs, shapes)
    record = {"inputs": [value.name for value in inputs], "outputs": [value.name for value in model.graph.output]}
    onnx_faults.refuse_types(model)
    # Only now, when the memory of the weights is free again.
    from . import onnx_lowering

    return onnx_lowering.lower(onnx_graph.normalise(model), weights), {**record, "weights": store.index}
