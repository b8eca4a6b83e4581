"""A matmul that the transform dialect tiles and vectorises, timed beside NumPy's."""

import ctypes
import timeit

import numpy as np
from mlir import ir
from mlir.execution_engine import ExecutionEngine
from mlir.passmanager import PassManager
from mlir.runtime import get_ranked_memref_descriptor

SOURCE = """
!matrix = memref<512x512xf32>
!op = !transform.any_op

func.func @matmul(%a: !matrix, %b: !matrix, %c: !matrix) attributes {llvm.emit_c_interface} {
  linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%c : !matrix)
  return
}

module @schedule attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loops:3 = transform.structured.tile_using_for %matmul tile_sizes [4, 32, 16] interchange = [1, 0, 2]
        : (!op) -> (!op, !op, !op, !op)
    %function = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %vectors = transform.structured.vectorize_children_and_apply_patterns %function : (!op) -> !op
    transform.apply_patterns to %vectors {
      transform.apply_patterns.vector.lower_contraction lowering_strategy = outerproduct
      transform.apply_patterns.vector.lower_outerproduct
    } : !op
    transform.yield
  }
}"""
TO_LLVM = """builtin.module(
  convert-vector-to-scf{full-unroll}, expand-strided-metadata, lower-affine, convert-scf-to-cf,
  convert-vector-to-llvm, convert-to-llvm, reconcile-unrealized-casts)"""

with ir.Context():
    module = ir.Module.parse(SOURCE)
    PassManager.parse("builtin.module(transform-interpreter)").run(module.operation)
    ir.SymbolTable(module.operation)["schedule"].operation.erase()
    assert "vector.fma" in str(module)
    PassManager.parse(TO_LLVM).run(module.operation)
engine = ExecutionEngine(module, opt_level=3)

a, b = np.random.default_rng(0).random((2, 512, 512), np.float32)
c = np.zeros_like(a)
arguments = [ctypes.pointer(ctypes.pointer(get_ranked_memref_descriptor(array))) for array in (a, b, c)]
engine.invoke("matmul", *arguments)
np.testing.assert_allclose(c, a @ b, rtol=1e-4)

for name, run in (("MLIR", lambda: engine.invoke("matmul", *arguments)), ("NumPy", lambda: a @ b)):
    print(f"{name:6}{min(timeit.repeat(run, number=1, repeat=10)) * 1e3:6.1f} ms")
