"""jit_export_onnx.py FOLDER MODEL: write a PyTorch model as ONNX, with its inputs and PyTorch's outputs."""

import sys
from pathlib import Path

import numpy as np
import torch
from jit_models import make

folder, case = Path(sys.argv[1]), make(sys.argv[2])
with torch.no_grad():
    outputs = case.module(*case.inputs.values())
    np.savez(folder / "inputs.npz", **case.inputs)
    np.savez(folder / "outputs.npz", *(outputs if isinstance(outputs, tuple) else [outputs]))
    options = {"input_names": list(case.inputs), "dynamic_shapes": case.dynamic_shapes, "external_data": False}
    torch.onnx.export(case.module, case.examples, folder / "model.onnx", verbose=False, **options)
