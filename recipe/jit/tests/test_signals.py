"""Ctrl-C and other signals, during a call or a compile."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from endless import ENDLESS, LONG, RUNTIMES, choose, ctrl_c, interrupt, long_source
from kit import function, same, sample, slow
from memory import allocated
from mlir import jit


def check_interruption(name, **options):
    f = jit.compile(long_source(name), **options).f
    before = allocated()
    interrupt(f, ENDLESS, np.ones(1))
    assert allocated() - before < 4_000_000
    assert f(0, np.ones(1)).shape == (1_000_000,)


@pytest.mark.parametrize("name", [name if n % 2 else slow(name) for n, name in enumerate(list(LONG)[:-2])])
def test_ctrl_c_ends_a_call(name):
    check_interruption(name)


@pytest.mark.parametrize("name", [slow("every thread"), "another thread"])
@RUNTIMES
def test_ctrl_c_ends_a_threaded_call(name, runtime, monkeypatch):
    choose(runtime, monkeypatch)
    check_interruption(name, threads=2)


def test_ctrl_c_with_a_pipeline_of_ones_own():
    check_interruption("for", pipeline="convert-scf-to-cf, canonicalize, convert-to-llvm, reconcile-unrealized-casts")


@pytest.mark.parametrize("count", [1, slow(2)])
def test_ctrl_c_ends_a_matmul(count):
    """The products reach the result only if the call runs to its end."""
    body = "linalg.matmul ins(%a, %a : !a, !a) outs(%b : !b)"
    f = function(body, ["memref<?x?xf32>"] * 2, threads=count)
    x, c = np.ones((4096, 4096), np.float32), np.zeros((4096, 4096), np.float32)
    interrupt(f, x, c)
    assert not c.all()
    x, c = sample("f32", 30, 30), np.zeros((30, 30), np.float32)
    f(x, c)
    same(c, x @ x)


@pytest.fixture(scope="module")
def wait():
    """Returns what it finds in its argument, once that is not 0."""
    body = """%zero = arith.constant 0 : i64
      %r = scf.while : () -> i64 {
        %seen = memref.atomic_rmw addi %zero, %a[] : (i64, !a) -> i64
        %again = arith.cmpi eq, %seen, %zero : i64
        scf.condition(%again) %seen : i64
      } do { ^bb0(%unused: i64): scf.yield }"""
    return function(body, ["memref<i64>"], ["i64"])


def test_a_handler_that_returns_lets_the_call_go_on(wait):
    flag = np.array(0)
    with ctrl_c(lambda *_: flag.fill(wait(np.array(7)))):
        assert wait(flag) == 7


def test_a_handlers_own_exception_comes_out(wait):
    error = TimeoutError("mine")

    def handler(*_):
        raise error

    with pytest.raises(TimeoutError) as caught, ctrl_c(handler):
        wait(np.array(0))
    assert caught.value is error


def test_ctrl_c_leaves_other_threads_calls_alone(wait):
    flag = np.array(0)
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(wait, flag)
        interrupt(wait, np.array(0))
        flag.fill(5)
        assert future.result() == 5


def interrupt_often(work, times, longest):
    """Wherever a signal strikes, its exception comes out."""
    random, before = np.random.default_rng(0), signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for _ in range(times):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, longest))
                while signal.getitimer(signal.ITIMER_REAL)[0]:
                    work()
                time.sleep(0.5)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def test_ctrl_c_among_short_calls():
    f, x = function("%r = arith.negf %a : !a", ["tensor<4xf32>"], ["tensor<4xf32>"]), sample("f32", 4)
    interrupt_often(lambda: f(x), 200, 2e-4)
    same(f(x), -x)


@pytest.mark.parametrize("times", [15, slow(300)])
def test_ctrl_c_in_a_compile(times):
    def work():
        return function("%r = linalg.matmul ins(%a, %a : !a, !a) outs(%a : !a) -> !a", *[["tensor<?x?xf32>"]] * 2)

    f, x = work(), sample("f32", 3, 3)
    interrupt_often(work, times, 0.04 if times < 100 else 0.3)
    same(f(x), x @ x + x)


@pytest.mark.parametrize("width", ["index", "i32"])
def test_a_long_loop_takes_each_turn_once(width):
    """Such a loop is cut into stretches."""
    body = f"""%zero = arith.constant 0 : {width}
      %step = arith.constant 3 : {width}
      %r = scf.for %i = %a to %b step %step iter_args(%sum = %zero) -> {width} : {width} {{
        %next = arith.addi %sum, %i : {width}
        scf.yield %next : {width}
      }}"""
    f, top = function(body, [width] * 2, [width]), 1 << (63 if width == "index" else 31)
    for low, high in ((0, 0), (5, 2), (-7, 8), (-1, 3 << 21), (top - 10**8, top - 3), (-top, 10**8 - top)):
        turns = range(low, high, 3)
        assert f(low, high) == (len(turns) * (2 * low + 3 * (len(turns) - 1)) // 2 + top) % (2 * top) - top
