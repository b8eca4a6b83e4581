"""A SciPy CSR matrix times a vector: the sparsifier writes the loops. It needs `pip install scipy`."""

import numpy as np
import scipy.sparse
from mlir import jit

SOURCE = """
#csr = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32}>

func.func @matvec(%a: tensor<60x80xf64, #csr>, %x: tensor<80xf64>) -> tensor<60xf64> {
  %zeros = arith.constant dense<0.0> : tensor<60xf64>
  %y = linalg.matvec ins(%a, %x : tensor<60x80xf64, #csr>, tensor<80xf64>)
      outs(%zeros : tensor<60xf64>) -> tensor<60xf64>
  return %y : tensor<60xf64>
}"""

a = scipy.sparse.random(60, 80, density=0.1, format="csr", random_state=0)
x = np.linspace(0, 1, 80)
y = jit.compile(SOURCE).matvec(a, x)

np.testing.assert_allclose(y, a @ x)
print(f"{a.nnz} stored values; the sum of the product is {y.sum():.4f}")
