"""engine_exits.py STEP: the main thread ends while daemon threads repeat that step."""

import atexit
import ctypes
import os
import sys
import threading
import time

stop, working, threads = threading.Event(), threading.Event(), []


def join():
    stop.set()
    for thread in threads:
        thread.join()
    print("joined")


# Before the import, so that it runs after the engine's own handlers.
if sys.argv[1] == "joined_late":
    atexit.register(join)

from harness import SQUARE, ExecutionEngine, lower  # noqa: E402

SMALL = lower(SQUARE)
CALLBACKS = """
llvm.func @_mlir_ciface_callback()
llvm.func @_mlir_ciface_f() { llvm.call @_mlir_ciface_callback() : () -> ()  llvm.return }
llvm.mlir.global_ctors ctors = [@_mlir_ciface_f], priorities = [0 : i32], data = [#llvm.zero]
llvm.mlir.global_dtors dtors = [@_mlir_ciface_f], priorities = [0 : i32], data = [#llvm.zero]"""
CALLING_BACK = lower(CALLBACKS)


def create():
    kept = []
    while True:
        kept.append(ExecutionEngine(SMALL))
        yield


def look_up():
    engine = ExecutionEngine(SMALL)
    while True:
        engine.lookup("square")
        engine.raw_lookup("absent")
        yield


def dump():
    engine = ExecutionEngine(SMALL)
    while True:
        engine.dump_to_object_file(os.devnull)
        yield


def destroy():
    while True:
        ExecutionEngine(SMALL, 0).lookup("square")
        yield


joined_late = destroy


def call_back(action=lambda: time.sleep(0.005)):
    while True:
        engine = ExecutionEngine(CALLING_BACK)
        engine.register_runtime("callback", ctypes.CFUNCTYPE(None)(action))
        engine.lookup("f")
        yield


def never_return():
    return call_back(lambda: working.set() or threading.Event().wait())


def compile_for_long():
    """It would outlast Python's shutdown, and meet LLVM's static destructors. The constructor marks its end."""
    engine = ExecutionEngine(lower(CALLBACKS + "".join(SQUARE.replace("@square", f"@f{n}") for n in range(10))))
    engine.register_runtime("callback", ctypes.CFUNCTYPE(None)(lambda: print("compiled")))
    # Its destructor would print too.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(engine))
    # The main thread now runs only once this one is in the lookup.
    sys.setswitchinterval(1000)
    yield
    engine.lookup("f0")


def work():
    for _ in globals()[sys.argv[1]]():
        working.set()
        if stop.is_set():
            return


threads += [threading.Thread(target=work, daemon=True) for _ in range(1 if sys.argv[1] == "compile_for_long" else 2)]
for thread in threads:
    thread.start()
working.wait()
print("working")
