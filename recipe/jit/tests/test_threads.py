"""Parallel loops on several threads, and the stack of each thread."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from endless import RUNTIMES, choose
from kit import function, same
from mlir import jit


@RUNTIMES
def test_threads_take_each_turn_once(runtime, monkeypatch):
    choose(runtime, monkeypatch)
    body = """%one = arith.constant 1 : index
      %two = arith.constant 2 : index
      %mark = arith.constant 1 : i32
      scf.parallel (%i, %j, %k) = (%one, %two, %one) to (%b, %c, %d) step (%two, %one, %two) {
        %old = memref.atomic_rmw addi %mark, %a[%i, %j, %k] : (i32, !a) -> i32
      }"""
    f = function(body, ["memref<9x9x9xi32>", *["index"] * 3], threads=3)
    for i, j, k in ((9, 9, 9), (2, 3, 2), (2, 3, 5), (4, 7, 2), (9, 0, 9), (9, 9, 1), (0, 0, 9), (6, 4, 8)):
        x, expected = np.zeros((2, 9, 9, 9), np.int32)
        expected[1:i:2, 2:j, 1:k:2] = 1
        f(x, i, j, k)
        same(x, expected)


@RUNTIMES
def test_a_failure_on_another_thread(runtime, monkeypatch):
    choose(runtime, monkeypatch)
    body = """scf.forall (%i) in (8) {
        %fine = arith.cmpi ne, %i, %a : index
        cf.assert %fine, "refused"
      }"""
    f = function(body, ["index"], threads=2)
    for turn in (0, 7):
        with pytest.raises(jit.ExecutionError, match="refused"):
            f(turn)
    assert f(8) is None


@pytest.fixture(scope="module")
def stacks():
    return jit.compile("""
    func.func @deep(%n: i64) -> f64 {
      %zero = arith.constant 0 : i64
      %one = arith.constant 1 : i64
      %more = arith.cmpi ne, %n, %zero : i64
      %r = scf.if %more -> f64 {
        %less = arith.subi %n, %one : i64
        %rest = func.call @deep(%less) : (i64) -> f64
        %x = arith.sitofp %n : i64 to f64
        %all = arith.addf %rest, %x : f64
        scf.yield %all : f64
      } else {
        %none = arith.constant 0.0 : f64
        scf.yield %none : f64
      }
      return %r : f64
    }
    func.func @wide(%n: i64) -> i64 {
      %room = llvm.alloca %n x i64 : (i64) -> !llvm.ptr
      llvm.store volatile %n, %room : i64, !llvm.ptr
      %r = llvm.load volatile %room : !llvm.ptr -> i64
      return %r : i64
    }
    func.func @fixed(%n: i64) -> i64 {
      %one = arith.constant 1 : i64
      %room = llvm.alloca %one x !llvm.array<1000 x array<100 x i64>> : (i64) -> !llvm.ptr
      llvm.store volatile %n, %room : i64, !llvm.ptr
      %r = llvm.load volatile %room : !llvm.ptr -> i64
      return %r : i64
    }""")


@pytest.mark.skipif(sys.platform != "linux", reason="the stack's size is asked of Linux's C library")
@pytest.mark.parametrize("stack", [None, 1 << 18])
def test_the_stack_cannot_overflow(stacks, stack):
    def work():
        assert stacks.deep(2000) == 2001000
        with pytest.raises(jit.ExecutionError, match="recursion is too deep"):
            stacks.deep(1 << 40)
        assert stacks.wide(10_000) == 10_000
        for count in (1 << 50, 1 << 61, -1):
            with pytest.raises(MemoryError, match="stack"):
                stacks.wide(count)
        if stack:
            with pytest.raises(MemoryError, match="stack"):
                stacks.fixed(5)
        else:
            assert stacks.fixed(5) == 5

    if stack is None:
        return work()
    before = threading.stack_size(stack)
    try:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(work).result()
    finally:
        threading.stack_size(before)
