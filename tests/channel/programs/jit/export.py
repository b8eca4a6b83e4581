"""export.py THREADS: write the objects and headers that export.c uses into the working folder."""

import sys

import pytest
from mlir import jit

NETWORK = """
func.func @predict(%x: tensor<?x2xf32>, %bias: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %w = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>
  %y = linalg.matmul ins(%x, %w : tensor<?x2xf32>, tensor<2x3xf32>) outs(%bias : tensor<?x3xf32>) -> tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}
func.func @"odd */ name"(%x: memref<?xf64, strided<[?]>>, %value: f64) -> (f64, i1) {
  %root = math.cbrt %value : f64
  linalg.fill ins(%root : f64) outs(%x : memref<?xf64, strided<[?]>>)
  %true = arith.constant true
  return %root, %true : f64, i1
}"""
OTHER = """
func.func @predict(%n: i32) -> i32 {
  %token, %value = async.execute -> !async.value<i32> {
    %twice = arith.addi %n, %n : i32
    async.yield %twice : i32
  }
  %r = async.await %value : !async.value<i32>
  return %r : i32
}"""

network = jit.compile(NETWORK, threads=int(sys.argv[1]))
assert [path.name for path in network.export("network")] == ["network.o", "network.h"]
assert [path.name for path in jit.compile(OTHER).export("2nd größe.o")] == ["2nd größe.o", "2nd größe.h"]

with pytest.raises(FileNotFoundError, match="absent"):
    network.export("absent/network")
with pytest.raises(ValueError, match="names no file"):
    network.export("")
with pytest.raises(TypeError, match=r"f cannot be exported.*vector<2xf32>"):
    jit.compile("func.func @f(%x: vector<2xf32>) { return }").export("lanes")
