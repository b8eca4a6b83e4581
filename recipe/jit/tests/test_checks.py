"""Each op gives the right answer up to the edge of what it allows, and raises past it."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest
from kit import function, slow
from mlir import jit

LEAST, MOST = -(2**63), 2**63 - 1
X = np.arange(10, 18, dtype=np.int32)
GRID = np.arange(12, dtype=np.int32).reshape(3, 4)
REPEATED = np.lib.stride_tricks.as_strided(X, (99, 8), (0, 4))
ALIASES = """
!t = tensor<?xi32>
!m = memref<?xi32>
!g = memref<?x?xi32>
!s = memref<?x?xi32, strided<[?, ?], offset: ?>>
!v = vector<4xi32>
!k = vector<4xi1>
#each = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
"""
CONSTANTS = """%c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %z = arith.constant 0 : i32
  %zs = arith.constant dense<0> : !v"""
SUM = "%r = vector.reduction <add>, %v : !v into i32"
MASK = """%all = vector.broadcast %bits : i32 to !v  %powers = arith.constant dense<[1, 2, 4, 8]> : !v
  %set = arith.andi %all, %powers : !v  %mask = arith.cmpi ne, %set, %zs : !v"""


@dataclass
class Fault:
    error: type
    words: str


INDEX = Fault(jit.ExecutionError, "an index is out of range in")
ZERO = Fault(jit.ExecutionError, "division by zero in")
OVERFLOW = Fault(jit.ExecutionError, "integer overflow in")
STEP = Fault(jit.ExecutionError, "a step is not positive in")
SIZES = Fault(ValueError, "sizes do not fit")


def lookup(index, ids="i64"):
    """`index` makes %i of %id."""
    return f"""(%x: !t, %ids: tensor<?x{ids}>) -> !t {{
      %n = tensor.dim %ids, %c0 : tensor<?x{ids}>  %size = tensor.dim %x, %c0 : !t  %e = tensor.empty(%n) : !t
      %r = linalg.generic #each ins(%ids : tensor<?x{ids}>) outs(%e : !t) {{ ^bb0(%id: {ids}, %o: i32):
        {index}
        %y = tensor.extract %x[%i] : !t
        linalg.yield %y : i32 }} -> !t"""


def mapped(index, source="!t", result="!t"):
    return f"""(%x: {source}, %y: {result}) -> {result} {{
      %r = linalg.generic {{indexing_maps = [affine_map<(i) -> ({index})>, affine_map<(i) -> (i)>],
          iterator_types = ["parallel"]}} ins(%x : {source}) outs(%y : {result}) {{
        ^bb0(%a: i32, %o: i32): linalg.yield %a : i32 }} -> {result}"""


def summed(step, loop="%lo to %hi step %step"):
    """`step` makes %y of %i."""
    return f"""(%x: !m, %lo: index, %hi: index, %step: index) -> i32 {{
      %r = scf.for %i = {loop} iter_args(%sum = %z) -> i32 {{
        {step}
        %next = arith.addi %sum, %y : i32
        scf.yield %next : i32 }}"""


def binary(name, type):
    suffix = "" if name.startswith("index.") else f": {type}"
    return f"(%a: {type}, %b: {type}) -> {type} {{ %r = {name} %a, %b {suffix}"


def ints(*values):
    return np.int32(values)


def zeros(count):
    return np.zeros(count, np.int32)


# The name starts with that of the op that is blamed. Then come the function, and its arguments with their outcomes.
CASES = {
    "tensor.extract": [
        "(%x: !t, %i: index) -> i32 { %r = tensor.extract %x[%i] : !t",
        *[(X, 7, 17), (X, 8, INDEX), (X, -1, INDEX), (X, LEAST, INDEX), (X[:0], 0, INDEX)],
    ],
    "tensor.extract at a constant": [
        "(%x: !t) -> i32 { %r = tensor.extract %x[%c1] : !t",
        *[(X[:2], 11), (X[:1], INDEX)],
    ],
    "tensor.insert": [
        "(%x: !t, %i: index) -> !t { %r = tensor.insert %z into %x[%i] : !t",
        *[(X[:2], 1, [10, 0]), (X, 8, INDEX)],
    ],
    "tensor.dim": [
        "(%x: tensor<?x4xi32>, %i: index) -> index { %r = tensor.dim %x, %i : tensor<?x4xi32>",
        *[(GRID, 1, 4), (GRID, 2, INDEX), (GRID, -1, INDEX)],
    ],
    "memref.dim": [
        "(%x: !g, %i: index) -> index { %r = memref.dim %x, %i : !g",
        *[(GRID, 0, 3), (GRID, 1 << 40, INDEX)],
    ],
    "tensor.extract of tokens": [
        lookup("%i = arith.index_cast %id : i64 to index"),
        *[(X, np.int64([7, 0]), [17, 10]), (X[:0], np.int64([]), [])],
        *[(X, np.int64([0] * 70 + [bad]), INDEX) for bad in (8, -1, 1 << 32, LEAST)],
    ],
    "tensor.extract that is clamped": [
        lookup("""%j = arith.index_cast %id : i64 to index  %fits = arith.cmpi ult, %j, %size : index
          %i = arith.select %fits, %j, %c0 : index"""),
        *[(X, np.int64([7, 8, -1]), [17, 10, 10]), (X[:0], np.int64([0]), INDEX)],
    ],
    "tensor.extract at a float": [
        lookup("%j = arith.fptosi %id : f32 to i32  %i = arith.index_cast %j : i32 to index", "f32"),
        (X, np.float32([-0.5, 7.9]), [10, 17]),
        *[(X, np.float32([bad]), INDEX) for bad in (np.nan, np.inf, -1, 1e30)],
    ],
    "tensor.extract at poison": [
        """(%x: !t) -> i32 { %nan = arith.constant 0x7FC00000 : f32  %j = arith.fptoui %nan : f32 to i64
          %i = arith.index_cast %j : i64 to index  %r = tensor.extract %x[%i] : !t""",
        (X, INDEX),
    ],
    "tensor.extract after an overflow": [
        """(%x: !t, %j: index) -> i32 { %big = arith.constant 4611686018427387904 : index
          %k = arith.muli %j, %big overflow<nsw, nuw> : index  %i = arith.shrui %k, %j : index
          %r = tensor.extract %x[%i] : !t""",
        *[(X, 4, 10), (X, 65, 10), (X, 61, 12), (X, 3, INDEX)],
    ],
    "tensor.extract at a byte": [
        """(%x: tensor<256xi32>, %j: index) -> i32 { %b = arith.index_castui %j : index to i8
          %i = arith.index_castui %b : i8 to index  %r = tensor.extract %x[%i] : tensor<256xi32>""",
        (np.arange(256, dtype=np.int32), (1 << 40) + 200, 200),
    ],
    "tensor.extract twice": [
        lookup("""%j = arith.index_cast %id : i64 to index  %k = tensor.extract %x[%j] : !t
          %i = arith.index_cast %k : i32 to index"""),
        *[(ints(1, 0, 9), np.int64([0, 1]), [0, 1]), (ints(1, 0, 9), np.int64([2]), INDEX)],
        (ints(1, 0), np.int64([1 << 40]), INDEX),
    ],
    "tensor.extract in a generator": [
        """(%x: !t, %n: index) -> !t { %r = tensor.generate %n { ^bb0(%j: index):
          %i = arith.addi %j, %j : index  %y = tensor.extract %x[%i] : !t  tensor.yield %y : i32 } : !t""",
        *[(X[:5], 3, [10, 12, 14]), (X[:4], 3, INDEX), (X[:0], 0, [])],
    ],
    "memref.load in a loop": [
        summed("%y = memref.load %x[%i] : !m"),
        *[(X, 0, 8, 1, 108), (X, 1, 10, 3, 42), (X, 1, 11, 3, INDEX), (X, -1, 2, 1, INDEX), (X, 99, 99, 1, 0)],
        *[(X, 50, -50, 1, 0), (X, LEAST, MOST, 1, INDEX), (X, 0, MOST, MOST, 10)],
    ],
    "memref.load in a branch": [
        summed("""%n = memref.dim %x, %c0 : !m  %fits = arith.cmpi slt, %i, %n : index
          %y = scf.if %fits -> i32 { %a = memref.load %x[%i] : !m  scf.yield %a : i32 } else { scf.yield %z : i32 }"""),
        *[(X, 6, 99, 1, 33), (X, -1, 99, 1, INDEX)],
    ],
    "memref.load in a list": [
        """(%x: !m) -> index { %r = scf.while (%i = %c0) : (index) -> index {
          %y = memref.load %x[%i] : !m  %more = arith.cmpi ne, %y, %z : i32  scf.condition(%more) %i : index
          } do { ^bb0(%j: index): %k = arith.addi %j, %c1 : index  scf.yield %k : index }""",
        *[(ints(1, 1, 0), 2), (X, INDEX)],
    ],
    "scf.for": [
        summed("%y = arith.constant 1 : i32"),
        *[(X, 0, 5, 2, 3), (X, 0, 0, 0, 0), (X, 0, 5, 0, STEP), (X, 5, 0, -1, STEP), (X, MOST - 1, MOST, 2, OVERFLOW)],
    ],
    "scf.parallel": [
        """(%x: !m, %step: index) -> i32 { %n = memref.dim %x, %c0 : !m  %y = memref.alloc(%n) : !m
          scf.parallel (%i) = (%c0) to (%n) step (%step) { memref.store %z, %y[%i] : !m }
          %r = arith.constant 1 : i32""",
        *[(X, 3, 1), (X[:0], 0, 1), (X, 0, STEP)],
    ],
    "memref.store": [
        """(%ids: !m, %y: !m) -> i32 { %n = memref.dim %ids, %c0 : !m
          scf.forall (%j) in (%n) { %id = memref.load %ids[%j] : !m  %i = arith.index_cast %id : i32 to index
            memref.store %id, %y[%i] : !m }
          %r = memref.load %y[%c1] : !m""",
        *[(ints(2, 1), zeros(3), 1), (ints(2, 3), zeros(3), INDEX)],
    ],
    "memref.atomic_rmw": [
        "(%x: !m, %i: index) -> i32 { %r = memref.atomic_rmw addi %z, %x[%i] : (i32, !m) -> i32",
        *[(X, 7, 17), (X, 8, INDEX)],
    ],
    "memref.generic_atomic_rmw": [
        """(%x: !m, %i: index) -> i32 { %r = memref.generic_atomic_rmw %x[%i] : !m {
          ^bb0(%old: i32): memref.atomic_yield %old : i32 }""",
        *[(X, 7, 17), (X, 8, INDEX)],
    ],
    "affine.load": [
        """(%x: !m, %n: index) -> i32 { %r = affine.for %i = 0 to %n iter_args(%sum = %z) -> i32 {
          %y = affine.load %x[symbol(%n) - %i floordiv 2] : !m
          %next = arith.addi %sum, %y : i32  affine.yield %next : i32 }""",
        *[(X, 3, 38), (X, 8, INDEX), (X, -5, 0)],
    ],
    "affine.store": [
        """(%x: !m, %n: index) -> i32 { affine.parallel (%i) = (0) to (symbol(%n)) {
          affine.store %z, %x[%i mod 3] : !m }  %r = arith.constant 1 : i32""",
        *[(zeros(3), 99, 1), (zeros(2), 2, 1), (zeros(2), 3, INDEX)],
    ],
    "affine.apply": [
        "(%a: index, %b: index) -> index {\n"
        "%r = affine.apply affine_map<()[a, b] -> (a floordiv b + a mod b)>()[%a, %b]",
        *[(-7, 2, -3), (1, 0, ZERO), (LEAST, -1, Fault(jit.ExecutionError, "a divisor is negative in"))],
    ],
    "affine.if": [
        """(%a: index, %b: index) -> index { %r = affine.if affine_set<()[a, b] : (a mod b == 0)>()[%a, %b] -> index {
          affine.yield %c1 : index } else { affine.yield %c0 : index }""",
        *[(6, 3, 1), (6, 0, ZERO)],
    ],
    "affine.delinearize_index": [
        "(%a: index, %b: index) -> index { %r, %s = affine.delinearize_index %a into (%b) : index, index",
        *[(7, 2, 3), (7, 0, ZERO)],
    ],
    "affine.vector_load": [
        f"(%x: !m, %i: index) -> i32 {{ %v = affine.vector_load %x[symbol(%i) + 1] : !m, !v {SUM}",
        *[(X, 3, 62), (X, 4, INDEX)],
    ],
    "linalg.generic with floordiv": [
        mapped("i floordiv 2"),
        *[(X[:2], zeros(4), [10, 10, 11, 11]), (X[:2], zeros(5), SIZES), (X[:0], zeros(0), [])],
    ],
    "linalg.generic with mod": [
        mapped("(i + 1) mod 3"),
        *[(X[:3], zeros(4), [11, 12, 10, 11]), (X[:2], zeros(1), [11]), (X[:2], zeros(3), SIZES)],
    ],
    "linalg.generic backwards": [
        mapped("2 - i"),
        *[(X[:3], zeros(3), [12, 11, 10]), (X, zeros(4), SIZES), (X[:2], zeros(1), SIZES)],
    ],
    "linalg.generic at a constant": [mapped("2"), (X, zeros(1), [12]), (X[:2], zeros(1), SIZES)],
    "linalg.generic of static sizes": [
        mapped("(i mod 2) * 1000", "tensor<1xi32>", "tensor<3xi32>"),
        (X[:1], zeros(3), SIZES),
    ],
    "tensor.extract_slice": [
        """(%x: !t, %at: index, %n: index, %step: index) -> !t {
          %r = tensor.extract_slice %x[%at] [%n] [%step] : !t to !t""",
        *[(X, 1, 3, 3, [11, 14, 17]), (X, 2, 2, -2, [12, 10]), (X, 8, 0, 1, []), (X, 2, 3, 3, SIZES)],
        *[(X, 0, -1, 1, SIZES), (X, 0, 5, 1 << 62, SIZES), (X, 0, (1 << 62) + 1, 4, SIZES), (X, 0, 1 << 62, 0, SIZES)],
    ],
    "tensor.insert_slice": [
        """(%x: !t, %y: tensor<?x?xi32>, %n: index) -> tensor<?x?xi32> {
          %r = tensor.insert_slice %x into %y[1, 0] [1, %n] [1, 1] : !t into tensor<?x?xi32>""",
        *[(X[:2], GRID[:2, :2], 2, [[0, 1], [10, 11]]), (X, GRID, 2, SIZES), (X[:1], GRID, 2, SIZES)],
        *[(X, GRID, 8, SIZES), (X[:2], GRID[:1], 2, SIZES)],
    ],
    "tensor.parallel_insert_slice": [
        """(%x: tensor<2xi32>, %y: !t, %n: index) -> !t { %r = scf.forall (%i) in (%n) shared_outs(%o = %y) -> !t {
          %at = arith.addi %i, %i : index
          scf.forall.in_parallel { tensor.parallel_insert_slice %x into %o[%at] [2] [1] : tensor<2xi32> into !t } }""",
        *[(X[:2], zeros(5), 2, [10, 11, 10, 11, 0]), (X[:2], zeros(5), 3, SIZES)],
    ],
    "tensor.pad": [
        """(%x: tensor<2xi32>, %l: index, %h: index) -> tensor<4xi32> { %r = tensor.pad %x low[%l] high[%h] {
          ^bb0(%i: index): tensor.yield %z : i32 } : tensor<2xi32> to tensor<4xi32>""",
        *[(X[:2], 2, 0, [0, 0, 10, 11]), (X[:2], 3, 0, SIZES), (X[:2], 3, -1, SIZES), (X[:2], MOST, MOST, SIZES)],
    ],
    "tensor.expand_shape": [
        """(%x: !t, %n: index) -> tensor<?x4xi32> {
          %r = tensor.expand_shape %x [[0, 1]] output_shape [%n, 4] : !t into tensor<?x4xi32>""",
        *[(X, 2, X.reshape(2, 4)), (X, 3, SIZES), (X, (1 << 62) + 2, SIZES)],
    ],
    "tensor.empty": [
        """(%a: index, %b: index) -> tensor<?x?xi32> { %e = tensor.empty(%a, %b) : tensor<?x?xi32>
          %r = linalg.fill ins(%z : i32) outs(%e : tensor<?x?xi32>) -> tensor<?x?xi32>""",
        *[(1, 2, [[0, 0]]), (1 << 32, 1 << 32, SIZES), (-1, -1, SIZES), (0, -1, SIZES)],
    ],
    "linalg.pack": [
        """(%x: !t, %y: tensor<?x4xi32>) -> tensor<?x4xi32> {
          %r = linalg.pack %x inner_dims_pos = [0] inner_tiles = [4] into %y : !t -> tensor<?x4xi32>""",
        *[(X, GRID[:2], X.reshape(2, 4)), (X, GRID[:1], SIZES), (X[:7], GRID[:2], SIZES)],
    ],
    "linalg.unpack": [
        """(%x: tensor<?x4xi32>, %y: !t) -> !t {
          %r = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [4] into %y : tensor<?x4xi32> -> !t""",
        *[(GRID[:2], X[:5], range(5)), (GRID[:1], X, SIZES)],
    ],
    "memref.subview": [
        """(%x: !m, %at: index) -> i32 {
          %w = memref.subview %x[%at] [2] [1] : !m to memref<2xi32, strided<[1], offset: ?>>
          %r = memref.load %w[%c1] : memref<2xi32, strided<[1], offset: ?>>""",
        *[(X, 6, 17), (X, 7, SIZES), (X, MOST, SIZES)],
    ],
    "memref.view": [
        """(%x: memref<?xi8>, %at: index, %n: index) -> i32 { %w = memref.view %x[%at][%n] : memref<?xi8> to !m
          %r = memref.load %w[%c0] : !m""",
        *[(X.view("b"), 24, 2, 16), (X.view("b"), 28, 2, SIZES), (X.view("b"), -4, 1, SIZES)],
        (X.view("b"), 0, 1 << 62, SIZES),
    ],
    "memref.reinterpret_cast": [
        """(%x: !m, %at: index, %n: index, %step: index) -> i32 {
          %w = memref.reinterpret_cast %x to offset: [%at], sizes: [2, %n], strides: [%step, 1]
            : !m to memref<2x?xi32, strided<[?, 1], offset: ?>>
          %r = memref.load %w[%c1, %c0] : memref<2x?xi32, strided<[?, 1], offset: ?>>""",
        *[(X, 1, 3, 4, 15), (X, 4, 4, -4, 10), (X, 1, 4, 4, SIZES), (X, 3, 1, -4, SIZES), (X, MOST, 1, MOST, SIZES)],
    ],
    "memref.cast to rows": [
        "(%x: !s) -> i32 { %w = memref.cast %x : !s to !g  %r = memref.load %w[%c1, %c0] : !g",
        *[(GRID, 4), (GRID.T, SIZES), (GRID[:, :2], SIZES), (REPEATED, SIZES)],
    ],
    "memref.cast from any rank": [
        """(%x: !m, %y: !g, %flat: i1) -> i32 {
          %a = memref.cast %x : !m to memref<*xi32>  %b = memref.cast %y : !g to memref<*xi32>
          %u = arith.select %flat, %a, %b : memref<*xi32>
          %w = memref.cast %u : memref<*xi32> to memref<8xi32>  %r = memref.load %w[%c1] : memref<8xi32>""",
        *[(X, GRID, True, 11), (X[:7], GRID, True, SIZES), (X, GRID, False, SIZES)],
    ],
    "memref.collapse_shape": [
        """(%x: !s) -> i32 { %w = memref.collapse_shape %x [[0, 1]] : !s into memref<?xi32, strided<[?], offset: ?>>
          %r = memref.load %w[%c1] : memref<?xi32, strided<[?], offset: ?>>""",
        *[(GRID, 1), (GRID[:, ::2], 2), (GRID[:, :1], 4), (GRID.T, SIZES), (REPEATED, SIZES)],
    ],
    "memref.copy": [
        """(%x: !m, %y: !m) -> i32 { %a = memref.cast %x : !m to memref<*xi32>
          memref.copy %a, %y : memref<*xi32> to !m  %r = memref.load %y[%c1] : !m""",
        *[(X, zeros(8), 11), (X, zeros(7), SIZES)],
    ],
    "memref.alloca": [
        """(%n: index) -> i32 { %w = memref.alloca(%n) : !m  %last = arith.subi %n, %c1 : index
          %old = memref.atomic_rmw assign %z, %w[%last] : (i32, !m) -> i32  %r = memref.load %w[%last] : !m""",
        *[(1 << 26, 0), (-1, SIZES), (1 << 62, SIZES)],
    ],
    "memref.alloca in a loop": [
        summed("""%w = memref.alloca() : memref<1024xi32>  memref.store %z, %w[%step] : memref<1024xi32>
          %y = memref.atomic_rmw addi %sum, %w[%c1] : (i32, memref<1024xi32>) -> i32"""),
        (X, 0, 100_000, 1, 0),
    ],
    "memref.realloc": [
        """(%n: index) -> index { %w = memref.alloc() : memref<1xi32>
          %y = memref.realloc %w(%n) : memref<1xi32> to !m  %r = memref.dim %y, %c0 : !m""",
        *[(3, 3), (-1, SIZES), (1 << 62, SIZES)],
    ],
    "memref.assume_alignment": [
        f"""(%x: !m) -> i32 {{ %w = memref.assume_alignment %x, 64 : !m  %v = vector.load %w[%c0] : !m, !v
          vector.store %v, %w[%c0] : !m, !v {SUM}""",
        *[(X[1:], 50), (X[2:], 54)],
    ],
    "memref.view of vectors": [
        f"""(%at: index) -> i32 {{ %bytes = memref.alloc() : memref<64xi8>
          %w = memref.view %bytes[%at][] : memref<64xi8> to memref<2x!v>
          memref.store %zs, %w[%c1] : memref<2x!v>  %v = memref.load %w[%c1] : memref<2x!v> {SUM}""",
        *[(32, 0), (4, Fault(jit.ExecutionError, "vectors are not aligned in"))],
    ],
    "memref.load from either array": [
        "(%x: !m, %y: !m, %first: i1) -> i32 { %w = arith.select %first, %x, %y : !m  %r = memref.load %w[%c1] : !m",
        *[(X, X[:1], True, 11), (X, X[:1], False, INDEX)],
    ],
    "tensor.extract from either array": [
        "(%x: !t, %y: !t, %first: i1) -> i32 { %w = arith.select %first, %x, %y : !t  %r = tensor.extract %w[%c1] : !t",
        *[(X, X[:1], True, 11), (X, X[:1], False, INDEX)],
    ],
    "vector.load": [
        f"(%x: !g, %i: index, %j: index) -> i32 {{ %v = vector.load %x[%i, %j] : !g, !v {SUM}",
        *[(GRID, 2, 0, 38), (GRID, 2, 1, INDEX), (GRID, 3, 0, INDEX), (GRID, 0, MOST, INDEX)],
    ],
    "vector.store": [
        "(%x: !m, %i: index) -> i32 { vector.store %zs, %x[%i] : !m, !v  %r = memref.load %x[%i] : !m",
        *[(X.copy(), 4, 0), (X.copy(), 5, INDEX)],
    ],
    "vector.maskedload": [
        f"""(%x: !m, %i: index, %bits: i32) -> i32 {{ {MASK}
          %v = vector.maskedload %x[%i], %mask, %zs : !m, !k, !v into !v {SUM}""",
        *[(X, 6, 3, 33), (X, -2, 4, 10), (X, 1 << 40, 0, 0), (X, 6, 4, INDEX), (X, -2, 6, INDEX)],
    ],
    "vector.maskedstore": [
        """(%x: !m, %i: index, %n: index) -> i32 { %mask = vector.create_mask %n : !k
          vector.maskedstore %x[%i], %mask, %zs : !m, !k, !v  %r = memref.load %x[%c0] : !m""",
        *[(X.copy(), 6, 2, 10), (X.copy(), 0, 3 - (1 << 32), 10), (X.copy(), 6, 3, INDEX), (X.copy(), 0, 1 << 32, 0)],
    ],
    "vector.expandload": [
        f"""(%x: !m, %i: index, %bits: i32) -> i32 {{ {MASK}
          %v = vector.expandload %x[%i], %mask, %zs : !m, !k, !v into !v {SUM}""",
        *[(X, 6, 9, 33), (X, 6, 7, INDEX)],
    ],
    "vector.gather": [
        f"""(%x: !m, %ids: memref<4xi32>, %bits: i32) -> i32 {{ {MASK}  %at = vector.load %ids[%c0] : memref<4xi32>, !v
          %v = vector.gather %x[%c1] [%at], %mask, %zs : !m, !v, !k, !v into !v {SUM}""",
        *[(X, ints(6, -1, 99, -99), 3, 27), (X, ints(7, 0, 0, 0), 1, INDEX), (X, ints(0, -2, 0, 0), 15, INDEX)],
    ],
    "vector.scatter": [
        f"""(%x: !m, %ids: memref<4xi32>, %bits: i32) -> i32 {{ {MASK}  %at = vector.load %ids[%c0] : memref<4xi32>, !v
          vector.scatter %x[%c0] [%at], %mask, %zs : !m, !v, !k, !v  %r = memref.load %x[%c1] : !m""",
        *[(X.copy(), ints(1, 8, 8, 8), 1, 0), (X.copy(), ints(1, 8, 8, 8), 3, INDEX)],
    ],
    "vector.transfer_read in bounds": [
        f"(%x: !t, %i: index) -> i32 {{ %v = vector.transfer_read %x[%i], %z {{in_bounds = [true]}} : !t, !v {SUM}",
        *[(X, 4, 62), (X, 5, INDEX)],
    ],
    "vector.transfer_read": [
        f"(%x: !g, %i: index, %j: index) -> i32 {{ %v = vector.transfer_read %x[%i, %j], %z : !g, !v {SUM}",
        *[(GRID, 2, 2, 21), (GRID, 0, 1 << 40, 0), (GRID, 0, -1, INDEX), (GRID, 3, 0, INDEX)],
    ],
    "vector.transfer_write": [
        """(%y: !t, %n: index) -> !t { %mask = vector.create_mask %n : !k
          %x = bufferization.alloc_tensor() copy(%y) : !t
          %r = vector.mask %mask { vector.transfer_write %zs, %x[%c1] {in_bounds = [true]} : !v, !t } : !k -> !t""",
        *[(X[:3], 2, [10, 0, 0]), (X[:3], 3, INDEX), (X[:0], 0, [])],
    ],
    "vector.extract": [
        "(%x: !m, %i: index) -> i32 { %v = vector.load %x[%c0] : !m, !v  %r = vector.extract %v[%i] : i32 from !v",
        *[(X, 3, 13), (X, 4, INDEX), (X, -1, INDEX)],
    ],
    "vector.insert": [
        f"(%x: i32, %i: index) -> i32 {{ %v = vector.insert %x, %zs[%i] : i32 into !v {SUM}",
        *[(5, 3, 5), (5, 4, INDEX)],
    ],
    **{
        f"{name} of {type}": [
            binary(name, type),
            (-7, 2, answer),
            (1, 0, ZERO),
            (least, -1, OVERFLOW),
            (least, 1, least),
            *[(least + 1, -1, -least - 1), (-least - 1, -1, least + 1)],
        ]
        for names, answer in (("divsi divs", -3), ("ceildivsi ceildivs", -3), ("floordivsi floordivs", -4))
        for name, type, least in (
            ("arith." + names.split()[0], "i8", -128),
            ("index." + names.split()[1], "index", LEAST),
        )
    },
    **{
        name: [binary(name, "index"), (7, 2, answer), (7, 0, ZERO)]
        for stem, answer in (("divu", 3), ("remu", 1), ("ceildivu", 4))
        for name in (f"arith.{stem}i", f"index.{stem}")
    },
    "arith.remsi": [binary("arith.remsi", "i64"), (-7, 2, -1), (7, 0, ZERO), (LEAST, -1, 0)],
    "index.rems": [binary("index.rems", "index"), (7, 0, ZERO), (LEAST, -1, 0)],
    "arith.remsi of tensors": [
        binary("arith.remsi", "!t"),
        *[(ints(-(2**31), 7), ints(-1, -4), [0, 3]), (ints(1, 2), ints(1, 0), ZERO), (X, X[:7], SIZES)],
    ],
    "arith.divsi of vectors": [
        f"""(%x: !m, %y: !m) -> i32 {{ %a = vector.load %x[%c0] : !m, !v  %b = vector.load %y[%c0] : !m, !v
          %v = arith.divsi %a, %b : !v {SUM}""",
        *[(X, X, 4), (X, ints(1, 1, 1, 0), ZERO), (ints(0, 0, -(2**31), 0), ints(1, 1, -1, 1), OVERFLOW)],
    ],
    "arith.divui in a loop": [
        summed("%q = arith.divui %i, %step : index  %y = arith.index_cast %q : index to i32", "%lo to %hi step %c1"),
        *[(X, 0, 4, 2, 2), (X, 0, 0, 0, 0), (X, 0, 1, 0, ZERO)],
    ],
    "linalg.div": [
        "(%x: !m, %y: !m) -> i32 { %n = memref.dim %x, %c0 : !m  %w = memref.alloc(%n) : !m\n"
        "linalg.div ins(%x, %y : !m, !m) outs(%w : !m)  %r = memref.load %w[%c0] : !m",
        *[(X, X - 5, 2), (X, X - 17, ZERO)],
    ],
    "math.ipowi": [binary("math.ipowi", "i32"), (0, 0, 1), (2, -1, 0), (0, -1, ZERO)],
}


def text(name, case):
    head, _, body = CASES[case][0].partition("{")
    return f"func.func @{name}{head} {{ {CONSTANTS}\n{body}\n return %r : {head.rpartition('->')[2]} }}\n"


@cache
def program(threads):
    return jit.compile(ALIASES + "".join(text(f"f{n}", case) for n, case in enumerate(CASES)), threads=threads)


def judge(f, case):
    for *arguments, outcome in CASES[case][1:]:
        if isinstance(outcome, Fault):
            with pytest.raises(outcome.error, match=rf"{outcome.words} '{case.split()[0]}' at <source>:\d+:\d+"):
                f(*arguments)
        else:
            assert np.array_equal(f(*arguments), outcome), arguments


@pytest.mark.parametrize("threads", [1, slow(2)])
@pytest.mark.parametrize("case", CASES)
def test_the_edge_of(case, threads):
    judge(program(threads)[f"f{list(CASES).index(case)}"], case)


PIPELINE = """convert-elementwise-to-linalg, one-shot-bufferize{bufferize-function-boundaries
  function-boundary-type-conversion=identity-layout-map}, convert-linalg-to-loops, expand-strided-metadata,
  lower-affine, convert-scf-to-cf, convert-to-llvm, reconcile-unrealized-casts"""


@pytest.mark.parametrize(
    "case",
    [
        *("tensor.extract of tokens", "arith.remsi of tensors", "affine.load"),
        *map(slow, ("linalg.generic with mod", "memref.cast to rows", "memref.store", "tensor.extract_slice")),
    ],
)
def test_with_a_pipeline_of_ones_own(case):
    judge(jit.compile(ALIASES + text("f", case), pipeline=PIPELINE).f, case)


def test_an_argument_too_large_to_count():
    f = function("%r = tensor.collapse_shape %a [[0], [1, 2]] : !a into !r", ["tensor<?x?x?xi8>"], ["tensor<?x?xi8>"])
    assert f(np.zeros((0, 2, 3), np.int8)).shape == (0, 6)
    with pytest.raises(ValueError, match=r"sizes do not fit .*argument 0"):
        f(np.zeros((0, 1 << 31, 1 << 31), np.int8))


def test_a_message_names_the_op_before_its_lowering():
    f = function("%r = tosa.intdiv %a, %b : (!a, !b) -> !r", ["tensor<2xi32>"] * 2, ["tensor<2xi32>"])
    assert f(ints(7, -7), ints(2, 2)).tolist() == [3, -3]
    for a, b in ((1, 0), (-(2**31), -1)):
        with pytest.raises(jit.ExecutionError, match=r"'tosa\.intdiv' at <source>:\d+:\d+"):
            f(ints(1, a), ints(1, b))


def test_tosa_with_a_pipeline_of_ones_own():
    pipeline = f"builtin.module(func.func(tosa-to-linalg, tosa-to-arith), {PIPELINE})"
    f = function(
        "%r = tosa.intdiv %a, %b : (!a, !b) -> !r", ["tensor<?xi32>"] * 2, ["tensor<?xi32>"], pipeline=pipeline
    )
    assert f(ints(7, 8), ints(2)).tolist() == [3, 4]
    with pytest.raises(jit.ExecutionError, match=r"division by zero in 'tosa\.intdiv'"):
        f(X, X * 0)
    with pytest.raises(ValueError, match="sizes do not fit"):
        f(X, X[:3])
