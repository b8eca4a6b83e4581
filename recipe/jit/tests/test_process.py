"""Calls and compiles beside the rest of the process: signals, threads' stacks, forks and the exit."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from kit import function, same, sample, slow
from memory import allocated
from mlir import ir, jit
from mlir.jit.schedule import threads

# Each of these takes %a turns, or ends at once if %a is 0. LLVM cannot skip the work, as %b keeps its result.
STEP = """%old = memref.load %b[%zero] : !b
  %new = math.sin %old : f64
  memref.store %new, %b[%zero] : !b"""
FOR = f"scf.for %i = %zero to %a step %one {{ {STEP} }}"
WHILE = f"""scf.while : () -> () {{
    %again = arith.cmpi ne, %a, %zero : index
    scf.condition(%again)
  }} do {{ {STEP}
    scf.yield }}"""
AWAIT = "async.await %t : !async.token"
LONG = {
    "for": FOR,
    "while": WHILE,
    "short loops in a long one": f"scf.for %j = %zero to %a step %one {{ {FOR.replace('%a', '%one')} }}",
    "recursion": "func.call @tree(%a, %b) : (index, !b) -> ()",
    "branches": "func.call @knot(%a, %b) : (index, !b) -> ()",
    "task": f"%t = async.execute {{ {WHILE}\n async.yield }}\n{AWAIT}",
    "task that nobody awaits": f"%t = async.execute {{ {FOR}\n async.yield }}",
    "tasks in a task": f"""%t = async.execute {{
        {WHILE.replace(STEP, "%t = async.execute { async.yield } " + AWAIT)}
        async.yield }}\n{AWAIT}""",
    "every thread": f"scf.forall (%j) in (4) {{ {FOR} }}",
    "another thread": f"scf.forall (%j) in (2) {{ %n = arith.muli %a, %j : index\n{FOR.replace('%a', '%n')} }}",
}
HELPERS = f"""
!b = memref<1xf64>
func.func private @tree(%a: index, %b: !b) {{
  %zero = arith.constant 0 : index
  %two = arith.constant 2 : index
  %more = arith.cmpi ne, %a, %zero : index
  scf.if %more {{
    %half = arith.divui %a, %two : index
    func.call @tree(%half, %b) : (index, !b) -> ()
    {STEP}
    func.call @tree(%half, %b) : (index, !b) -> ()
  }}
  return
}}
func.func private @knot(%a: index, %b: !b) attributes {{no_inline}} {{
  %zero = arith.constant 0 : index
  %more = arith.cmpi ne, %a, %zero : index
  cf.cond_br %more, ^work, ^test
^work:
  {STEP}
  cf.br ^test
^test:
  cf.cond_br %more, ^work, ^done
^done:
  return
}}"""
ENDLESS = 1 << 62


def long_source(name):
    return f"""{HELPERS}
    func.func @f(%a: index, %b: !b) -> memref<1000000xf64> {{
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %r = memref.alloc() : memref<1000000xf64>
      {LONG[name]}
      return %r : memref<1000000xf64>
    }}"""


@pytest.fixture(params=["OpenMP", "tasks"])
def runtime(request, monkeypatch):
    if request.param == "tasks":
        monkeypatch.setattr(threads, "has_openmp", lambda: False)
    elif not threads.has_openmp():
        pytest.skip("llvm-openmp is not installed")


@contextlib.contextmanager
def ctrl_c(handler=signal.default_int_handler, after=0.02):
    before, timer = signal.signal(signal.SIGINT, handler), threading.Timer(after, os.kill, (os.getpid(), signal.SIGINT))
    try:
        timer.start()
        yield
    finally:
        timer.join()
        signal.signal(signal.SIGINT, before)


def interrupt(f, *arguments):
    with pytest.raises(KeyboardInterrupt), ctrl_c():
        f(*arguments)


def check_interruption(name, **options):
    f = jit.compile(long_source(name), **options).f
    before = allocated()
    interrupt(f, ENDLESS, np.ones(1))
    assert allocated() - before < 4_000_000
    assert f(0, np.ones(1)).shape == (1_000_000,)


@pytest.mark.parametrize("name", list(LONG)[:-2])
def test_ctrl_c_ends_a_call(name):
    check_interruption(name)


@pytest.mark.parametrize("name", [slow("every thread"), "another thread"])
def test_ctrl_c_ends_a_threaded_call(name, runtime):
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


def test_threads_take_each_turn_once(runtime):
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


def test_a_failure_on_another_thread(runtime):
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
    func.func @wide(%n: index) -> memref<?xi8> {
      %room = memref.alloca(%n) : memref<?xi8>
      %one = arith.constant 1 : i8
      linalg.fill ins(%one : i8) outs(%room : memref<?xi8>)
      %copy = memref.alloc(%n) : memref<?xi8>
      memref.copy %room, %copy : memref<?xi8> to memref<?xi8>
      return %copy : memref<?xi8>
    }
    func.func @fixed(%i: index) -> i8 {
      %room = memref.alloca() : memref<60000000xi8>
      %one = arith.constant 1 : i8
      linalg.fill ins(%one : i8) outs(%room : memref<60000000xi8>)
      %r = memref.load %room[%i] : memref<60000000xi8>
      return %r : i8
    }""")


@pytest.mark.skipif(sys.platform != "linux", reason="the stack's size is asked of Linux's C library")
@pytest.mark.parametrize("stack", [None, 1 << 18])
def test_the_stack_cannot_overflow(stacks, stack):
    def work():
        assert stacks.deep(2000) == 2001000
        with pytest.raises(jit.ExecutionError, match="recursion is too deep"):
            stacks.deep(1 << 40)
        assert stacks.wide(100_000).sum() == 100_000
        with pytest.raises(MemoryError, match="stack"):
            stacks.wide(1 << 36)
        if stack:
            with pytest.raises(MemoryError, match="stack"):
                stacks.fixed(5)

    if stack is None:
        return work()
    before = threading.stack_size(stack)
    try:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(work).result()
    finally:
        threading.stack_size(before)


def in_a_child(work):
    """Gives the child's status. One that hangs is ended by its alarm."""
    if not (child := os.fork()):
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(60)
            work()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1]


forks = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@forks
def test_a_forked_child_calls_a_threaded_function(runtime):
    f = function("%r = linalg.matmul ins(%a, %a : !a, !a) outs(%a : !a) -> !a", *[["tensor<96x96xf32>"]] * 2, threads=2)
    x, done = sample("f32", 96, 96), threading.Event()
    expected = x @ x + x

    def work():
        same(f(x), expected)

    def keep_calling():
        while not done.is_set():
            f(x)

    work()
    assert in_a_child(work) == 0
    with ThreadPoolExecutor(1) as pool:
        pool.submit(keep_calling)
        statuses = [in_a_child(work) for _ in range(5)]
        done.set()
    assert statuses == [0] * 5
    work()


@forks
def test_a_forked_child_runs_tasks_compiles_and_hears_ctrl_c():
    f = jit.compile(long_source("tasks in a task")).f
    text = "".join(f"func.func @f{n}(%x: i8) -> i8 {{ return %x : i8 }}" for n in range(4))
    module = ir.Module.parse(text, ir.Context())  # whose context has threads

    def work():
        assert f(0, np.ones(1)).size == 1_000_000
        assert jit.compile(module).f3(5) == 5
        interrupt(f, ENDLESS, np.ones(1))

    work()
    assert in_a_child(work) == 0


DAEMON = """
import sys, threading, time
import numpy as np
from mlir import jit
from mlir.jit.schedule import threads
if sys.argv[3] == "tasks":
    threads.has_openmp = lambda: False
def work():
    while True:
        f = jit.compile(sys.argv[1], threads=2).f
        started.set()
        f(int(sys.argv[2]), np.ones(1))
started = threading.Event()
threading.Thread(target=work, daemon=True).start()
started.wait()
time.sleep(float(sys.argv[4]))
"""


@pytest.mark.parametrize(
    "name, turns, runtime, delay",
    [
        ("for", 0, "any", 0.06),
        ("every thread", ENDLESS, "tasks", 0.01),
        slow("every thread", ENDLESS, "any", 0.01),
        slow("task", ENDLESS, "any", 0.01),
        *(slow("every thread", 0, "any", step / 50) for step in range(10)),
    ],
)
def test_exit_while_a_daemon_thread_compiles_or_calls(name, turns, runtime, delay):
    command = [sys.executable, "-c", DAEMON, long_source(name), str(turns), runtime, str(delay)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert (done.returncode, done.stderr) == (0, "")
