"""Without mlir.jit: passes, an engine and descriptors, for a parallel loop on async tasks and on OpenMP's threads."""

import ctypes

import numpy as np
from mlir import ir
from mlir.distribution import runtime_libs
from mlir.execution_engine import ExecutionEngine
from mlir.passmanager import PassManager
from mlir.runtime import get_ranked_memref_descriptor

SOURCE = """
func.func @roots(%x: memref<?xf64>, %y: memref<?xf64>) attributes {llvm.emit_c_interface} {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %size = memref.dim %x, %zero : memref<?xf64>
  scf.parallel (%i) = (%zero) to (%size) step (%one) {
    %value = memref.load %x[%i] : memref<?xf64>
    %root = math.sqrt %value : f64
    memref.store %root, %y[%i] : memref<?xf64>
  }
  return
}"""
THREADS = {
    "async": "async-parallel-for, async-to-async-runtime, async-runtime-ref-counting, arith-expand,"
    "convert-async-to-llvm, convert-scf-to-cf"
}
if any("libomp" in path for path in runtime_libs()):
    THREADS["OpenMP"] = "convert-scf-to-openmp, canonicalize, convert-scf-to-cf"

x = np.arange(1e6)
for name, passes in THREADS.items():
    with ir.Context():
        module = ir.Module.parse(SOURCE)
        pipeline = f"builtin.module({passes}, convert-to-llvm, reconcile-unrealized-casts)"
        PassManager.parse(pipeline).run(module.operation)
    engine = ExecutionEngine(module, shared_libs=runtime_libs())
    y = np.zeros_like(x)
    engine.invoke("roots", *(ctypes.pointer(ctypes.pointer(get_ranked_memref_descriptor(a))) for a in (x, y)))
    np.testing.assert_allclose(y, np.sqrt(x))
    print(f"{name}: {y.size} square roots agree with NumPy's")
