"""Lower, JIT and call. Run as a program, it checks one kernel."""

import ctypes

import numpy as np
from mlir import ir, runtime
from mlir.execution_engine import ExecutionEngine
from mlir.passmanager import PassManager

PIPELINE = """builtin.module(
  lower-affine, async-to-async-runtime, async-runtime-ref-counting, async-runtime-ref-counting-opt,
  convert-async-to-llvm,
  convert-linalg-to-loops, convert-scf-to-cf, expand-strided-metadata, lower-affine,
  convert-to-llvm, reconcile-unrealized-casts)"""

SQUARE = """
func.func @square(%x: memref<?xf32>, %y: memref<?xf32>) attributes {llvm.emit_c_interface} {
  linalg.mul ins(%x, %x : memref<?xf32>, memref<?xf32>) outs(%y : memref<?xf32>)
  return
}"""


def lower(source):
    with ir.Context():
        module = ir.Module.parse(source)
        PassManager.parse(PIPELINE).run(module.operation)
    return module


def jit(source, libs=()):
    return ExecutionEngine(lower(source), shared_libs=[str(lib) for lib in libs])


def call(engine, name, *arrays):
    descriptors = [runtime.get_ranked_memref_descriptor(array) for array in arrays]
    engine.invoke(name, *(ctypes.pointer(ctypes.pointer(descriptor)) for descriptor in descriptors))


def check_square(libs=()):
    x = np.arange(6, dtype=np.float32)
    y = np.zeros_like(x)
    call(jit(SQUARE, libs), "square", x, y)
    np.testing.assert_array_equal(y, x * x)


if __name__ == "__main__":
    check_square()
