"""jit_export_text.py FOLDER MODEL: write a PyTorch model as TOSA and linalg, with an input and its output."""

import sys
from pathlib import Path

import numpy as np
import torch
from jit_models import make
from torch_mlir import fx

folder, case = Path(sys.argv[1]), make(sys.argv[2])
(example,) = case.examples
with torch.no_grad():
    np.savez(folder / "reference.npz", input=example.numpy(), output=case.module(example).numpy())
    for form, output_type in (("tosa", "tosa"), ("linalg", "linalg-on-tensors")):
        module = fx.export_and_import(case.module, example, output_type=output_type, func_name="predict")
        (folder / f"{form}.mlir").write_text(str(module))
