"""model.py FOLDER FORM THREADS: a pretrained model gives PyTorch's output."""

import sys
from pathlib import Path

import numpy as np
from kit import same
from mlir import jit

folder, form, threads = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
reference = np.load(folder / "reference.npz")
predict = jit.compile(folder / f"{form}.mlir", threads=threads).predict
for _ in range(2):
    same(predict(reference["input"]), reference["output"], 1e-4)
