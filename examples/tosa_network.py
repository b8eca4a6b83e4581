"""A two-layer network in TOSA, compiled for the CPU."""

import numpy as np
from mlir import jit

NETWORK = """
func.func @predict(%x: tensor<1x4x8xf32>, %w1: tensor<1x8x16xf32>, %b1: tensor<1x1x16xf32>,
                   %w2: tensor<1x16x3xf32>) -> tensor<1x4x3xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %a = tosa.matmul %x, %w1, %zero, %zero
      : (tensor<1x4x8xf32>, tensor<1x8x16xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x16xf32>
  %b = tosa.add %a, %b1 : (tensor<1x4x16xf32>, tensor<1x1x16xf32>) -> tensor<1x4x16xf32>
  %c = tosa.clamp %b {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x4x16xf32>) -> tensor<1x4x16xf32>
  %d = tosa.matmul %c, %w2, %zero, %zero
      : (tensor<1x4x16xf32>, tensor<1x16x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x3xf32>
  %y = tosa.sigmoid %d : (tensor<1x4x3xf32>) -> tensor<1x4x3xf32>
  return %y : tensor<1x4x3xf32>
}"""

random = np.random.default_rng(0)
x, w1, b1, w2 = (random.standard_normal((1, *shape), np.float32) for shape in ((4, 8), (8, 16), (1, 16), (16, 3)))
y = jit.compile(NETWORK).predict(x, w1, b1, w2)

np.testing.assert_allclose(y, 1 / (1 + np.exp(-np.clip(x @ w1 + b1, 0, 6) @ w2)), atol=1e-5)
print(y[0].round(3))
