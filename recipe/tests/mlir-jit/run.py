"""A layer is compiled and run, from Python and from a shell."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from mlir import jit

SOURCE = """
!matrix = tensor<?x?xf32>
func.func @layer(%x: !matrix, %w: !matrix, %bias: !matrix) -> !matrix {
  %sum = linalg.matmul ins(%x, %w : !matrix, !matrix) outs(%bias : !matrix) -> !matrix
  %y = tosa.tanh %sum : (!matrix) -> !matrix
  return %y : !matrix
}"""

x, w, bias = np.random.default_rng(0).standard_normal((3, 37, 37), np.float32)
expected = np.tanh(x @ w + bias)
for threads in (1, 2):
    layer = jit.compile(SOURCE, threads=threads).layer
    np.testing.assert_allclose(layer(x, w, bias), expected, atol=1e-4)
    np.testing.assert_raises_regex(ValueError, "sizes do not fit", layer, x, w[1:], bias)

Path("layer.mlir").write_text(SOURCE)
for name, array in (("x", x), ("w", w), ("bias", bias)):
    np.save(name, array)
subprocess.run([sys.executable, "-m", "mlir.jit", "layer.mlir", "x.npy", "w.npy", "bias.npy", "-o", "out"], check=True)
np.testing.assert_allclose(np.load("out/result0.npy"), expected, atol=1e-4)
