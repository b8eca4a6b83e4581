"""Temporary buffers share a workspace, which the program keeps between calls."""

import ctypes
import gc
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from kit import function, same, sample, slow
from memory import allocated
from mlir import jit

# The lifetimes of the four temporaries overlap, and their sizes differ. %d can take the place of %b.
SOURCE = """!m = memref<?xi32>
func.func private @at(%m: !m) -> i32 attributes {no_inline} {
  %zero = arith.constant 0 : index
  %x = memref.load %m[%zero] : !m
  return %x : i32
}
func.func @f(%x: !m, %more: index, %ok: i1) -> i32 {
  %zero = arith.constant 0 : index
  %nought = arith.constant 0 : i32
  %n = memref.dim %x, %zero : !m
  %a = memref.alloc(%n) : !m
  %b = memref.alloc(%n) : !m
  %c = memref.alloc(%more) : !m
  linalg.add ins(%x, %x : !m, !m) outs(%a : !m)
  linalg.add ins(%a, %x : !m, !m) outs(%b : !m)
  %first = func.call @at(%b) : (!m) -> i32
  linalg.fill ins(%first : i32) outs(%c : !m)
  %d = memref.alloc(%n) : !m
  linalg.mul ins(%a, %x : !m, !m) outs(%d : !m)
  cf.assert %ok, "refused"
  %sum = memref.alloca() : memref<i32>
  memref.store %nought, %sum[] : memref<i32>
  linalg.reduce { arith.addi } ins(%a : !m) outs(%sum : memref<i32>) dimensions = [0]
  linalg.reduce { arith.addi } ins(%c : !m) outs(%sum : memref<i32>) dimensions = [0]
  linalg.reduce { arith.addi } ins(%d : !m) outs(%sum : memref<i32>) dimensions = [0]
  %r = memref.load %sum[] : memref<i32>
  return %r : i32
}"""
MB = 1 << 20


def run(f, size, more=1, seed=0):
    x = sample("i32", size, seed=seed) % 10
    assert f(x, more, True) == (2 * x + 2 * x * x).sum() + 3 * x[0] * more


@pytest.fixture(scope="module")
def f():
    return jit.compile(SOURCE).f


def test_sizes_that_change_from_call_to_call(f):
    for size, more in np.random.default_rng(0).integers(1, 1 << np.arange(1, 18).repeat(8)[:, None], (136, 2)):
        run(f, int(size), int(more))


def test_overlapping_calls(f):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda seed: run(f, 20_000 + 997 * (seed % 40), seed + 1, seed), range(160)))


def test_a_failure_keeps_nothing_more(f):
    run(f, 1000)
    x, before = np.ones(MB, np.int32), allocated()
    with pytest.raises(jit.ExecutionError, match="refused"):
        f(x, 1, False)
    with pytest.raises(MemoryError):
        f(x, 1 << 58, True)
    assert allocated() - before < MB
    run(f, 1000)


def test_it_is_reused_shrinks_and_goes_with_the_program():
    f = jit.compile(SOURCE).f
    before = allocated()
    run(f, 2 * MB)
    kept = allocated() - before
    assert 16 * MB < kept < 25 * MB  # two buffers of 8 MB at a time, and what is spare
    run(f, 2 * MB + 1000)
    assert abs(allocated() - before - kept) < MB
    for _ in range(64):
        run(f, 10)
    assert allocated() - before < MB
    run(f, 2 * MB)
    del f
    assert allocated() - before < MB


def test_a_finaliser_in_the_programs_own_cycle_may_call_it():
    seen = []

    class Holder:
        def __del__(self):
            seen.append(allocated())
            run(self.f, MB)

    program = jit.compile(SOURCE)
    holder = Holder()
    holder.f, holder.cycle = program.f, holder
    run(holder.f, MB)
    before = allocated()
    del holder, program
    gc.collect()
    assert before - seen[0] < 4 * MB < before - allocated()


def test_a_call_within_a_call():
    body = """%own = memref.alloc() : !a
      memref.copy %a, %own : !a to !a
      %address = llvm.inttoptr %b : i64 to !llvm.ptr
      llvm.call %address() : !llvm.ptr, () -> ()
      linalg.add ins(%own, %own : !a, !a) outs(%a : !a)"""
    f, inner = function(body, ["memref<5000xi32>", "i64"]), np.ones(5000, np.int32)
    nothing = ctypes.CFUNCTYPE(None)(lambda: None)
    again = ctypes.CFUNCTYPE(None)(lambda: f(inner, ctypes.cast(nothing, ctypes.c_void_p).value))
    for _ in range(3):
        f(outer := sample("i32", 5000), ctypes.cast(again, ctypes.c_void_p).value)
        same(outer, 2 * sample("i32", 5000))
    same(inner, np.full(5000, 8, np.int32))


@pytest.mark.parametrize("threads", [slow(1), 2])
def test_each_turn_of_a_parallel_loop_has_its_own_buffer(threads):
    body = """scf.forall (%i) in (400) {
        %row = memref.subview %a[%i, 0] [1, 2000] [1, 1] : !a to !row
        %own = memref.alloc() : memref<2000xi32>
        memref.copy %row, %own : !row to memref<2000xi32>
        linalg.mul ins(%own, %own : memref<2000xi32>, memref<2000xi32>) outs(%row : !row)
      }"""
    f = function(
        body, ["memref<400x2000xi32>"], top="!row = memref<2000xi32, strided<[1], offset: ?>>", threads=threads
    )
    for seed in range(4):
        f(x := sample("i32", 400, 2000, seed=seed))
        same(x, sample("i32", 400, 2000, seed=seed) ** 2)


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_an_export_keeps_its_workspace_until_it_is_trimmed(tmp_path):
    jit.compile(SOURCE).export(tmp_path / "net")
    (tmp_path / "user.c").write_text("""#include "net.h"
      int run(int32_t *x, int size) { int32_t r; return net_f(x, size, 1, true, &r) ? -1 : r; }
      void trim(void) { net_trim(); }""")
    subprocess.run(["cc", "-shared", "-fPIC", "user.c", "net.o", "-o", "net.so"], cwd=tmp_path, check=True)
    library, x = ctypes.CDLL(str(tmp_path / "net.so")), np.ones(MB, np.int32)
    before = allocated()
    for _ in range(2):
        assert [library.run(x.ctypes, x.size) for _ in range(2)] == [4 * MB + 3] * 2
        assert allocated() - before > 8 * MB
        library.trim()
        assert allocated() - before < MB
