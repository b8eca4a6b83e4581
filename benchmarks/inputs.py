"""The programs that mlir-opt is timed on. The build trains on none of them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


def _scalar(n: int) -> str:
    return f"""
func.func @f{n}(%m: memref<?x?xf32>, %k: index, %s: f32) -> f32 {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %cn = arith.constant {n + 2} : index
  %one = arith.constant 1.0 : f32
  %end = arith.addi %cn, %c1 : index
  %r = scf.for %i = %c0 to %end step %c1 iter_args(%acc = %s) -> f32 {{
    %j = arith.addi %i, %c0 : index
    %l = arith.muli %k, %c1 : index
    %a = memref.load %m[%j, %l] : memref<?x?xf32>
    %b = memref.load %m[%i, %k] : memref<?x?xf32>
    %p = arith.mulf %a, %one : f32
    %q = arith.addf %p, %b : f32
    %dead = math.sqrt %q : f32
    %less = arith.cmpf olt, %q, %acc : f32
    %v = scf.if %less -> f32 {{
      %d = arith.subf %acc, %q : f32
      scf.yield %d : f32
    }} else {{
      scf.yield %q : f32
    }}
    memref.store %v, %m[%i, %c0] : memref<?x?xf32>
    scf.yield %v : f32
  }}
  return %r : f32
}}"""


def _linalg(n: int) -> str:
    kind = f"tensor<{8 + n % 50}x{8 + n % 50}xf32>"
    return f"""
func.func @f{n}(%a: {kind}, %b: {kind}, %c: {kind}) -> {kind} {{
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : {kind}
  %init = linalg.fill ins(%zero : f32) outs(%empty : {kind}) -> {kind}
  %p = linalg.matmul ins(%a, %b : {kind}, {kind}) outs(%init : {kind}) -> {kind}
  %t = linalg.transpose ins(%p : {kind}) outs(%empty : {kind}) permutation = [1, 0]
  %r = linalg.add ins(%t, %c : {kind}, {kind}) outs(%empty : {kind}) -> {kind}
  return %r : {kind}
}}"""


def _convolution(n: int) -> str:
    size = 8 + n % 20
    image, kernel = f"tensor<?x{size + 2}x{size + 2}x3xf32>", "tensor<3x3x3x8xf32>"
    features, sums = f"tensor<?x{size}x{size}x8xf32>", "tensor<?x8xf32>"
    return f"""
func.func @f{n}(%x: {image}, %w: {kernel}, %b: {features}, %s: {sums}) -> {sums} {{
  %c = linalg.conv_2d_nhwc_hwcf ins(%x, %w : {image}, {kernel}) outs(%b : {features}) -> {features}
  %e = linalg.exp ins(%c : {features}) outs(%c : {features}) -> {features}
  %r = linalg.reduce {{arith.addf}} ins(%e : {features}) outs(%s : {sums}) dimensions = [1, 2]
  return %r : {sums}
}}"""


def _sparse(n: int) -> str:
    levels = ("i : dense, j : compressed", "i : compressed, j : compressed")[n % 2]
    dense = f"tensor<{16 + n}x{16 + n}xf64>"
    sparse = f"{dense[:-1]}, #sparse_tensor.encoding<{{map = (i, j) -> ({levels})}}>>"
    return f"""
func.func @f{n}(%a: {sparse}, %b: {sparse}, %c: {dense}, %d: {dense}) -> {dense} {{
  %s = linalg.add ins(%a, %b : {sparse}, {sparse}) outs(%c : {dense}) -> {dense}
  %r = linalg.matmul ins(%a, %s : {sparse}, {dense}) outs(%d : {dense}) -> {dense}
  return %r : {dense}
}}"""


@dataclass(frozen=True)
class Workload:
    name: str
    function: Callable[[int], str]
    count: int
    passes: str

    def write(self, file: Path, scale: int) -> None:
        with file.open("w") as stream:
            stream.writelines(map(self.function, range(self.count * scale)))


_TO_LLVM = (
    "--one-shot-bufferize=bufferize-function-boundaries --convert-linalg-to-loops --convert-scf-to-cf "
    "--expand-strided-metadata --lower-affine --convert-to-llvm --reconcile-unrealized-casts"
)

# The geometric mean is of these.
WORKLOADS = (
    Workload("parse and print", _scalar, 4000, ""),
    Workload("canonicalize and CSE", _scalar, 3000, "--canonicalize --cse"),
    Workload("linalg to LLVM", _linalg, 200, _TO_LLVM),
    Workload("sparsifier", _sparse, 60, "--sparsifier=enable-runtime-library=false"),
)
CONVOLUTIONS = Workload("linalg to LLVM, convolutions of dynamic size", _convolution, 150, _TO_LLVM)
TINY = Workload("canonicalize one small function", _scalar, 1, "--canonicalize")
