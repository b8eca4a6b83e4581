"""One call from a model to its answer. Nothing here imports PyTorch or an importer until a model needs it."""

import os
import sys
from pathlib import Path
from typing import Any, Literal

from . import files, progress
from .builder import Builder
from .model import Model

__all__ = ["Model", "load"]


def load(
    source: Any,
    example_inputs: Any = None,
    *,
    dynamic_shapes: Any = None,
    target: Literal["cpu", "cuda", "vulkan"] = "cpu",
    threads: int = 1,
    cache: bool | str | os.PathLike[str] = False,
) -> Model:
    """Compiles an ONNX or TFLite file, a torch.nn.Module or a torch.export.ExportedProgram.

    `example_inputs` is a tuple of inputs, or a dict of them by name. A module needs them, and `dynamic_shapes` then
    says which sizes may vary, as in torch.export. For an ONNX file they fix the dynamic sizes. The other options are
    those of `compile`.
    """
    torch = sys.modules.get("torch")
    is_module = torch is not None and isinstance(source, torch.nn.Module | torch.export.ExportedProgram)
    if isinstance(source, str) and "func.func" in source:
        raise TypeError("this is MLIR text: call jit.compile(text)")
    if not is_module and not isinstance(source, str | os.PathLike):
        advice = {
            "ModelProto": "; save it with onnx.save, and pass the path",
            "Module": "; for an MLIR module, call jit.compile",
        }.get(type(source).__name__, "")
        raise TypeError(f"load takes a path or a torch.nn.Module, not {type(source).__name__}{advice}")
    if not is_module and dynamic_shapes is not None:
        raise TypeError("dynamic_shapes is for a torch.nn.Module; a file says itself which sizes are dynamic")
    with progress.shown(type(source).__name__ if is_module else Path(source).name) as report:
        builder = Builder(report, target, threads, cache)
        if not is_module:
            return files.load(Path(source), example_inputs, builder)
        from . import pytorch

        return pytorch.load(source, example_inputs, dynamic_shapes, builder)
