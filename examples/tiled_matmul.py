"""A matmul under a transform script of your own, timed beside mlir.jit's schedule and NumPy."""

import timeit
from functools import partial

import numpy as np
from mlir import jit

SOURCE = """
!matrix = memref<512x512xf32>
!op = !transform.any_op

func.func @matmul(%a: !matrix, %b: !matrix, %c: !matrix) {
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
PIPELINE = """
  transform-interpreter, convert-vector-to-scf{full-unroll}, expand-strided-metadata, lower-affine, convert-scf-to-cf,
  convert-vector-to-llvm, convert-to-llvm, reconcile-unrealized-casts"""

a, b = np.random.default_rng(0).random((2, 512, 512), np.float32)
for name, matmul in (
    ("this script", jit.compile(SOURCE, pipeline=PIPELINE).matmul),
    ("built in", jit.compile(SOURCE).matmul),
    ("NumPy", np.matmul),
):
    c = np.zeros_like(a)
    matmul(a, b, c)
    np.testing.assert_allclose(c, a @ b, rtol=1e-4)
    print(f"{name:12}{min(timeit.repeat(partial(matmul, a, b, c), number=1, repeat=10)) * 1e3:6.1f} ms")
