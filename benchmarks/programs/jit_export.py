"""jit_export.py FOLDER MODEL: write a pretrained model as TOSA, linalg and ONNX, with an input and its output."""

import sys
from pathlib import Path

import numpy as np
import torch
from jit_models import MODELS
from torch_mlir import fx

folder, name = Path(sys.argv[1]), sys.argv[2]
model, example = MODELS[name]()
with torch.no_grad():
    np.savez(folder / "reference.npz", input=example.numpy(), output=model(example).numpy())
    for form, output_type in (("tosa", "tosa"), ("linalg", "linalg-on-tensors")):
        module = fx.export_and_import(model, example, output_type=output_type, func_name="predict")
        (folder / f"{form}.mlir").write_text(str(module))
    torch.onnx.export(model, (example,), folder / "model.onnx", input_names=["input"], verbose=False)
