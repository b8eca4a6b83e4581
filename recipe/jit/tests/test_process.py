"""Calls and compiles while the process forks or exits."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from endless import ENDLESS, RUNTIMES, choose, interrupt, long_source
from kit import function, same, sample, slow
from mlir import ir, jit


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
@RUNTIMES
def test_a_forked_child_calls_a_threaded_function(runtime, monkeypatch):
    choose(runtime, monkeypatch)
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
