"""engines.py SCENARIO: async engines come and go. Each scenario is a process, because a failure is a crash."""

import ctypes
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from harness import call, jit, lower
from mlir.distribution import runtime_libs
from mlir.execution_engine import ExecutionEngine

INCREMENT = """
func.func @increment(%x: memref<8xi64>) attributes {llvm.emit_c_interface} {
  %one = arith.constant 1 : i64
  %size = arith.constant 8 : index
  %group = async.create_group %size : !async.group
  affine.for %i = 0 to 8 {
    %token = async.execute {
      %old = memref.atomic_rmw addi %one, %x[%i] : (i64, memref<8xi64>) -> i64
      async.yield
    }
    async.add_to_group %token, %group : !async.token
  }
  async.await_all %group
  return
}"""
# Starts a task that calls Python, and returns without waiting for it.
DETACH = """
func.func private @callback() attributes {llvm.emit_c_interface}
func.func @detach() attributes {llvm.emit_c_interface} {
  %token = async.execute {
    func.call @callback() : () -> ()
    async.yield
  }
  return
}"""
# Each starts a task that parks on what `make` returned and then calls Python, and `finish` makes that available.
KINDS = {
    "token": ("!async.token", "async.await %x : !async.token"),
    "value": ("!async.value<i64>", "%v = async.await %x : !async.value<i64>"),
    "group": (
        "!async.token",
        """%one = arith.constant 1 : index
        %group = async.create_group %one : !async.group
        async.add_to_group %x, %group : !async.token
        async.await_all %group""",
    ),
}
PARK = """
func.func private @callback() attributes {{llvm.emit_c_interface}}
func.func @park(%x: {0}) attributes {{llvm.emit_c_interface}} {{
  %token = async.execute {{
    {1}
    func.call @callback() : () -> ()
    async.yield
  }}
  return
}}"""


def use(engine):
    x = np.arange(8)
    call(engine, "increment", x)
    assert x.tolist() == list(range(1, 9))
    return engine


def fresh():
    return use(jit(INCREMENT, runtime_libs()))


def parked(kind, action):
    """An engine whose task waits, and a function that wakes it."""
    engine = jit(PARK.format(*KINDS[kind]), runtime_libs())
    engine.register_runtime("callback", ctypes.CFUNCTYPE(None)(action))
    runtime, name = ctypes.CDLL(None), "Value" if kind == "value" else "Token"
    create = runtime[f"mlirAsyncRuntimeCreate{name}"]
    create.restype = ctypes.c_void_p
    awaited = ctypes.c_void_p(create(ctypes.c_int64(8)))
    engine.invoke("park", ctypes.pointer(awaited))
    assert runtime.mlirAsyncRuntimeAwaitIdle(60_000)
    return engine, lambda: runtime[f"mlirAsyncRuntimeEmplace{name}"](awaited)


def detached(action, libs=None):
    engine = jit(DETACH, runtime_libs() if libs is None else libs)
    engine.register_runtime("callback", ctypes.CFUNCTYPE(None)(action))
    engine.invoke("detach")
    return engine


def any_order():
    chance, engines = random.Random(0), []
    for _ in range(12):
        engines += [fresh() for _ in range(chance.randint(1, 2))]
        chance.shuffle(engines)
        del engines[: chance.randint(0, len(engines))]
        for engine in engines:
            use(engine)


def any_thread():
    busy, stop = fresh(), threading.Event()

    def keep_busy():
        while not stop.is_set():
            use(busy)

    with ThreadPoolExecutor(4) as pool:
        background = pool.submit(keep_busy)
        try:
            made = list(pool.map(lambda _: [fresh()], range(12)))
            list(pool.map(list.clear, made))
        finally:
            stop.set()
        background.result()


def waits_for_its_own_tasks():
    other, finished = fresh(), []
    engine = detached(lambda: finished.append(threading.Event().wait(0.3)))
    del engine
    assert finished
    use(other)


def does_not_wait_for_a_neighbour():
    victim, release = fresh(), threading.Event()
    blocked = detached(release.wait)
    del victim
    release.set()
    del blocked


def destroyed_by_a_task():
    victims = [fresh()]
    engine = detached(victims.clear)
    del engine
    assert not victims


def waits_for_a_parked_task():
    for kind in KINDS:
        finished = []
        engine, wake = parked(kind, lambda finished=finished: finished.append(True))
        waker = detached(lambda wake=wake: (time.sleep(0.2), wake(), None)[2])
        del engine
        assert finished
        del waker


def keeps_the_code_of_a_task_that_only_the_host_can_wake():
    for kind in KINDS:
        finished = []
        engine, wake = parked(kind, lambda finished=finished: finished.append(True))
        del engine
        fresh()
        assert not finished
        wake()
        assert finished


def did_not_list_the_runtime():
    lister, finished = fresh(), []
    engine = detached(lambda: finished.append(time.sleep(0.3)), libs=[])
    del lister, engine
    assert finished


def destroyed_by_its_own_task():
    engines, ready, done = [], threading.Event(), threading.Event()
    engines.append(detached(lambda: (ready.wait(), engines.clear(), done.set())[2]))
    ready.set()
    done.wait()


def in_a_callback_at_exit():
    sys.kept = detached(lambda: print(time.sleep(0.5) or "finished"))


def in_a_callback_that_never_ends():
    def spin():
        while True:
            time.sleep(0.001)

    sys.kept = detached(spin), detached(threading.Event().wait)


def alive_at_exit():
    sys.kept = fresh()
    leaked = ExecutionEngine(lower(INCREMENT), shared_libs=runtime_libs())
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(use(leaked)))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
