"""Sums of products in surroundings that a kernel must respect."""

import numpy as np
import pytest
from kit import check, function, same, sample, slow, type_of
from mlir.jit.schedule import views
from test_kernels import generic, literal

A, B = sample("f32", 8, 8) / 4, sample("f32", 8, 8, seed=1)
MATRIX = type_of(A)


@pytest.mark.parametrize("change", ["linalg.fill ins(%zero : f32) outs(%m : !a)", slow("memref.dealloc %m : !a")])
@pytest.mark.parametrize("name", ["matmul", slow("mul")])
def test_a_memref_that_changes_after_an_op_has_read_it(name, change):
    body = f"""%zero = arith.constant 0.0 : f32
      %zeros = arith.constant dense<0.0> : !b
      %m = memref.alloc() : !a
      memref.copy %a, %m : !a to !a
      %t = bufferization.to_tensor %m restrict : !a to !b
      %p = linalg.{name} ins(%t, %b : !b, !b) outs(%zeros : !b) -> !b
      {change}
      %r = math.tanh %p : !b"""
    f = function(body, [type_of(A, kind="memref"), MATRIX], ["!b"])
    same(f(A, B), np.tanh(A @ B if name == "matmul" else A * B))


@pytest.mark.slow
def test_a_factor_is_not_divided_by_elements_that_a_stride_skips():
    x, w = np.tile(np.int32([3, 0]), 8), sample("i32", 1, 8)
    inner = """^bb0(%x: i32, %y: i32, %sum: i32):
      %quotient = arith.divsi %hundred, %x : i32
      %product = arith.muli %quotient, %y : i32
      %next = arith.addi %sum, %product : i32
      linalg.yield %next : i32"""
    operands = [("%a", "!a"), ("%b", "!b")]
    body = f"""%zeros = arith.constant dense<0> : !r
      %hundred = arith.constant 100 : i32
      %r = {generic("mnk", "k", ["m * 2 + k", "k, n", "m, n"], operands, ("%zeros", "!r"), inner)}"""
    check(body, [x, w], 100 // x[::2, None] @ w)


@pytest.mark.slow
@pytest.mark.parametrize("zero", [-5, -(1 << 31)])
def test_bytes_of_a_dynamic_size_that_are_widened_to_a_static_one(zero):
    x, wide = sample("i8", 2, 4, 8), "tensor<2x4x8xi32>"
    inner = """^bb0(%x: i8, %zero: i32, %old: i32):
      %wide = arith.extsi %x : i8 to i32
      %centred = arith.subi %wide, %zero : i32
      linalg.yield %centred : i32"""
    body = f"""%zeros = arith.constant dense<0> : !r
      %empty = tensor.empty() : {wide}
      %w = {generic("ijk", "", ["i, j, k", "0", "i, j, k"], [("%a", "!a"), ("%b", "!b")], ("%empty", wide), inner)}
      %m = tensor.collapse_shape %w [[0, 1], [2]] : {wide} into !r
      %r = linalg.matmul ins(%m, %m : !r, !r) outs(%zeros : !r) -> !r"""
    f = function(body, [type_of(x, [0]), "tensor<1xi32>"], ["tensor<8x8xi32>"])
    centred = x.reshape(8, 8) - np.int32([zero])
    same(f(x, np.int32([zero])), centred @ centred)


@pytest.mark.slow
def test_weights_that_are_transposed_into_the_state_of_a_loop():
    x, h = sample("f32", 3, 8, 8), B
    body = f"""%w = {literal(A)}
      %zeros = arith.constant dense<0.0> : !b
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %three = arith.constant 3 : index
      %r = scf.for %turn = %zero to %three step %one iter_args(%h = %b) -> !b {{
        %step = tensor.extract_slice %a[%turn, 0, 0] [1, 8, 8] [1, 1, 1] : !a to !b
        %t = linalg.transpose ins(%w : !b) outs(%h : !b) permutation = [1, 0]
        %p = linalg.matmul ins(%step, %t : !b, !b) outs(%zeros : !b) -> !b
        %q = linalg.matmul ins(%t, %h : !b, !b) outs(%p : !b) -> !b
        scf.yield %q : !b
      }}"""
    for step in x:
        h = step @ A.T + A.T @ h
    check(body, [x, B], h)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("op", "expected"),
    [("matmul ins(%a, %w : !a, !a) outs(%zeros", B @ A), ("exp ins(%w : !a) outs(%empty", np.exp(A))],
    ids=["product", "constant"],
)
def test_a_result_with_an_encoding(op, expected):
    body = f"""%w = {literal(A)}
      %zero = arith.constant 0.0 : f32
      %empty = tensor.empty() : !marked
      %zeros = linalg.fill ins(%zero : f32) outs(%empty : !marked) -> !marked
      %p = linalg.{op} : !marked) -> !marked
      %q = scf.if %b -> !marked {{ scf.yield %p : !marked }} else {{ scf.yield %zeros : !marked }}
      %r = linalg.copy ins(%q : !marked) outs(%a : !a) -> !a"""
    same(function(body, [MATRIX, "i1"], ["!a"], '!marked = tensor<8x8xf32, "mark">')(B, True), expected)


@pytest.mark.slow
def test_halves_that_are_broadcast_and_widened_by_the_matmul(monkeypatch):
    monkeypatch.setattr(views, "_MANY_HALVES", 1)
    x, w = sample("f32", 3, 8, 8), A.astype(np.float16)
    body = f"""%w = {literal(w)}
      %empty = tensor.empty() : !halves
      %each = linalg.broadcast ins(%w : {type_of(w)}) outs(%empty : !halves) dimensions = [0]
      %r = linalg.batch_matmul ins(%a, %each : !a, !halves) outs(%a : !a) -> !a"""
    check(body, [x], x @ w + x, top="!halves = tensor<3x8x8xf16>")


@pytest.mark.slow
def test_a_sum_of_no_terms_that_only_the_bytes_show():
    x, w, start = sample("i8", 8, 0), sample("i32", 0, 8), sample("i32", 8, 8)
    inner = """^bb0(%x: i8, %zero: i32, %old: i32):
      %wide = arith.extsi %x : i8 to i32
      %centred = arith.subi %wide, %zero : i32
      linalg.yield %centred : i32"""
    body = f"""%empty = tensor.empty(%e) : !wide
      %w = {generic("ij", "", ["i, j", "0", "i, j"], [("%a", "!a"), ("%d", "!d")], ("%empty", "!wide"), inner)}
      %r = linalg.matmul ins(%w, %b : !wide, !b) outs(%c : !c) -> !c"""
    types = [type_of(x), type_of(w, [0]), type_of(start), "tensor<1xi32>", "index"]
    same(function(body, types, ["!c"], "!wide = tensor<8x?xi32>")(x, w, start, np.int32([3]), 0), start)


@pytest.mark.slow
@pytest.mark.parametrize("element", ["i16", "f32"])
def test_a_matmul_in_the_body_of_a_generic(element):
    a, b = sample(element, 8, 8), sample(element, 8, 8, seed=1)
    inner = f"""^bb0(%x: {element}, %old: {element}):
      %all = tensor.splat %x : !a
      %p = linalg.matmul ins(%all, %b : !a, !b) outs(%zeros : !a) -> !a
      %y = tensor.extract %p[%first, %first] : !a
      linalg.yield %y : {element}"""
    body = f"""%zeros = arith.constant dense<{a.dtype.type(0)}> : !a
      %first = arith.constant 0 : index
      %r = {generic("ij", "", ["i, j", "i, j"], [("%a", "!a")], ("%zeros", "!a"), inner)}"""
    check(body, [a, b], a * b[:, 0].sum(dtype=a.dtype), threads=2)
