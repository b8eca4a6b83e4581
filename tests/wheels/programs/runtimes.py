"""Every way of naming a runtime library leads to the wheel's one copy, and mlir.jit runs on threads."""

import re
from pathlib import Path

import harness
import numpy as np
from mlir import _mlir_libs, jit
from mlir.distribution import runtime_libs

LATER = """
func.func @later(%x: memref<i64>) attributes {llvm.emit_c_interface} {
  %done = async.execute {
    %value = memref.load %x[] : memref<i64>
    %twice = arith.addi %value, %value : i64
    memref.store %twice, %x[] : memref<i64>
    async.yield
  }
  async.await %done : !async.token
  return
}"""
MATMUL = """
func.func @f(%a: tensor<64x64xf32>, %c: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %r = linalg.matmul ins(%a, %a : tensor<64x64xf32>, tensor<64x64xf32>) outs(%c : tensor<64x64xf32>)
    -> tensor<64x64xf32>
  return %r : tensor<64x64xf32>
}"""

paths = [Path(path) for path in runtime_libs()]
bare = [path.name.partition(".")[0] + ".so" for path in paths]
beside = [Path(*_mlir_libs.get_lib_dirs(), name) for name in bare if name != "libomp.so"]
x = np.array(1, np.int64)
for libraries in (bare, beside, paths, [path.name for path in paths]):
    harness.call(harness.jit(LATER, libraries), "later", x)
assert x == 16

a = np.arange(64 * 64, dtype=np.float32).reshape(64, 64) % 7
np.testing.assert_array_equal(jit.compile(MATMUL, threads=2).f(a, np.ones_like(a)), a @ a + 1)

mapped = re.findall(r" (/.*/lib(?:LLVM|MLIR|mlir_)[^/\n]*)$", Path("/proc/self/maps").read_text(), re.MULTILINE)
assert {Path(file).parent.parent for file in mapped} == {Path(_mlir_libs.__file__).resolve().parent.parent}, mapped
