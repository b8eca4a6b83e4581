"""jit_export_quantized.py FOLDER SOURCE: quantize an exported ONNX model dynamically, with ONNX Runtime's outputs."""

import shutil
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from onnxruntime.quantization import quantize_dynamic

folder, source = map(Path, sys.argv[1:])
quantize_dynamic(source / "model.onnx", folder / "model.onnx")
shutil.copy(source / "inputs.npz", folder)
session = onnxruntime.InferenceSession(folder / "model.onnx", providers=["CPUExecutionProvider"])
np.savez(folder / "outputs.npz", *session.run(None, dict(np.load(folder / "inputs.npz"))))
