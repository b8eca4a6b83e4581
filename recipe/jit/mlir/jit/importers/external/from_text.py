"""MLIR in the torch, tm_tensor or stablehlo dialect."""

import re
from pathlib import Path
from typing import Any

from torch_mlir import ir

from . import SOURCE, finishing, stablehlo
from .editing import context, find, run


def _lower(module: ir.Module) -> None:
    if any(
        op.attributes["name"].value.startswith("onnx.")
        for op in find(module, "torch.operator")
        if "name" in op.attributes
    ):
        finishing.from_onnx(module)
    if find(module, "stablehlo.", "chlo."):
        stablehlo.to_linalg(module)
    elif find(module, "torch.") or any(
        "!torch." in str(op.attributes["function_type"]) for op in find(module, "func.func")
    ):
        run(module, finishing.FROM_PYTORCH)
        finishing.from_torch(module)


def convert(folder: Path) -> tuple[str, dict[str, Any]]:
    source = (folder / SOURCE).read_bytes()
    if not source.startswith(b"ML\xefR"):
        # JAX's StableHLO is newer than torch-mlir's, and has this op too.
        source = re.sub(rb'(= "?)stablehlo\.fma\b', rb"\1math.fma", source)
    with context():
        return finishing.finish(ir.Module.parse(source), _lower, {}), {}
