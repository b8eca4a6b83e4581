"""Lets the async runtime's tasks end before Python exits or forks. Python waits, as their callbacks need the GIL."""

import atexit
import ctypes
import os
import sys
import threading
import time

_CALLBACK_SECONDS = 5
_FORK_MILLISECONDS = 500


def _runtime() -> "ctypes.CDLL | None":
    process = ctypes.CDLL(None)
    if not hasattr(process, "mlirAsyncRuntimeAwaitIdle"):
        return None
    process.mlirAsyncRuntimeAwaitIdle.restype = ctypes.c_bool
    return process


def _foreign_thread_is_in_python() -> bool:
    own = [thread for thread in threading.enumerate() if type(thread) is not threading._DummyThread]
    return bool(sys._current_frames().keys() - {thread.ident for thread in own})


def _before_exit() -> None:
    """A callback never returns once the interpreter has begun to shut down.

    So tasks end here, and nothing waits for them later. Callbacks get a limit, since one may wait for what will now
    never happen.
    """
    if (runtime := _runtime()) is None:
        return
    deadline = time.monotonic() + _CALLBACK_SECONDS
    try:
        while not runtime.mlirAsyncRuntimeAwaitIdle(50):
            if time.monotonic() > deadline and _foreign_thread_is_in_python():
                break
    finally:
        runtime.mlirAsyncRuntimeStopWaiting()


def _before_fork() -> None:
    """The child gets the results of the tasks that end in time, and the error state for the others."""
    if (runtime := _runtime()) is not None:
        runtime.mlirAsyncRuntimeAwaitIdle(_FORK_MILLISECONDS)


def register_hooks() -> None:
    atexit.register(_before_exit)
    os.register_at_fork(before=_before_fork)
