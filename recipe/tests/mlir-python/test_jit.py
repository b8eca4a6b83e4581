import numpy as np
import pytest
from mlir import jit

SOURCE = """
!matrix = tensor<?x?xf32>
func.func @layer(%x: !matrix, %w: !matrix, %bias: !matrix) -> !matrix {
  %sum = linalg.matmul ins(%x, %w : !matrix, !matrix) outs(%bias : !matrix) -> !matrix
  %y = tosa.tanh %sum : (!matrix) -> !matrix
  return %y : !matrix
}"""


@pytest.mark.parametrize("threads", [1, 2])
def test_a_layer_runs_and_checks_its_sizes(threads):
    layer = jit.compile(SOURCE, threads=threads).layer
    x, w, bias = np.random.default_rng(0).standard_normal((3, 37, 37), np.float32)
    np.testing.assert_allclose(layer(x, w, bias), np.tanh(x @ w + bias), atol=1e-4)
    with pytest.raises(ValueError, match="sizes do not fit"):
        layer(x, w[1:], bias)
