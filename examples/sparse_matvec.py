"""A CSR matrix times a vector: the sparsifier writes the loops, over SciPy's own arrays."""

import ctypes

import numpy as np
import scipy.sparse
from mlir import ir
from mlir.distribution import runtime_libs
from mlir.execution_engine import ExecutionEngine
from mlir.passmanager import PassManager
from mlir.runtime import get_ranked_memref_descriptor

SOURCE = """
#csr = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32}>

func.func @matvec(%rows: tensor<?xi32>, %columns: tensor<?xi32>, %values: tensor<?xf64>,
                  %x: tensor<80xf64>, %out: memref<60xf64>) attributes {llvm.emit_c_interface} {
  %a = sparse_tensor.assemble (%rows, %columns), %values
      : (tensor<?xi32>, tensor<?xi32>), tensor<?xf64> to tensor<60x80xf64, #csr>
  %zeros = arith.constant dense<0.0> : tensor<60xf64>
  %y = linalg.matvec ins(%a, %x : tensor<60x80xf64, #csr>, tensor<80xf64>)
      outs(%zeros : tensor<60xf64>) -> tensor<60xf64>
  bufferization.materialize_in_destination %y in writable %out : (tensor<60xf64>, memref<60xf64>) -> ()
  return
}"""

with ir.Context():
    module = ir.Module.parse(SOURCE)
    PassManager.parse("builtin.module(sparsifier{enable-runtime-library=false})").run(module.operation)
engine = ExecutionEngine(module, shared_libs=runtime_libs())

a = scipy.sparse.random(60, 80, density=0.1, format="csr", random_state=0)
x, y = np.linspace(0, 1, 80), np.zeros(60)
arrays = a.indptr.astype(np.int32), a.indices.astype(np.int32), a.data, x, y
engine.invoke("matvec", *(ctypes.pointer(ctypes.pointer(get_ranked_memref_descriptor(array))) for array in arrays))

np.testing.assert_allclose(y, a @ x)
print(f"{a.nnz} stored values; the sum of the product is {y.sum():.4f}")
