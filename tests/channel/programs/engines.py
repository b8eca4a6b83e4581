"""engines.py SCENARIO: async engines come and go. Each scenario is a process, because a failure is a crash."""

import ctypes
import random
import sys
import threading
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


def use(engine):
    x = np.arange(8)
    call(engine, "increment", x)
    assert x.tolist() == list(range(1, 9))
    return engine


def fresh():
    return use(jit(INCREMENT, runtime_libs()))


def detached(action):
    engine = jit(DETACH, runtime_libs())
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


def alive_at_exit():
    sys.kept = fresh()
    leaked = ExecutionEngine(lower(INCREMENT), shared_libs=runtime_libs())
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(use(leaked)))


globals()[sys.argv[1]]()
