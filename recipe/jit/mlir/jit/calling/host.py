"""What compiled code knows of this process: how to hear of a signal, and whether Python has forked or is exiting."""

import atexit
import ctypes
import os
import threading
import time

INTERRUPTED = "jit: a signal's handler raised"
CLOSING = "jit: Python is exiting"

_PATIENCE = 5  # seconds that exit waits for a call that is stuck in foreign code
_SETTLING = 200  # milliseconds that a fork waits for the async runtime's tasks
_PYTHON = "PyGILState_Ensure", "PyErr_CheckSignals", "PyErr_Fetch", "PyGILState_Release"
_THREADS = "pthread_create", "pthread_join", "pthread_getattr_np", "pthread_attr_getstack", "pthread_attr_destroy"


class _Host(ctypes.Structure):
    """`!host` in backend/runtime/call.mlir, which describes the fields."""

    _fields_ = (
        *((name, ctypes.c_int64) for name in ("main", "calls", "closing", "poolless", "pooled", "floor")),
        *((name, ctypes.c_void_p) for name in ("type", "value", "traceback", *_PYTHON, *_THREADS)),
    )


_process = ctypes.CDLL(None)
_restore = ctypes.PYFUNCTYPE(None, *[ctypes.c_void_p] * 3)(("PyErr_Restore", ctypes.pythonapi))
_calloc = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t)(("calloc", _process))

ADDRESS: int = _calloc(1, ctypes.sizeof(_Host))
"""It is never freed, as a daemon thread may outlive this module."""

_host = _Host.from_address(ADDRESS)
_host.main = threading.main_thread().ident
for _library, _names in ((ctypes.pythonapi, _PYTHON), (_process, _THREADS)):
    for _name in _names:
        setattr(_host, _name, ctypes.cast(getattr(_library, _name, 0), ctypes.c_void_p))

_first_process = os.getpid()
_busy_at_fork: dict[int, bool] = {}
"""By forking thread: whether the async runtime still had tasks."""


def forked() -> bool:
    return os.getpid() != _first_process


def interruption() -> BaseException:
    """What a signal's handler raised during the main thread's last call."""
    try:
        _restore(_host.type, _host.value, _host.traceback)
    except BaseException as error:
        return error
    return KeyboardInterrupt()


@atexit.register
def _stop_calls() -> None:
    """The threads' libraries are about to shut down, and would do so under a daemon thread's call."""
    _host.closing = 1
    deadline = time.monotonic() + _PATIENCE
    while _host.calls > 0 and time.monotonic() < deadline:
        time.sleep(0.001)


def _leave_pool() -> None:
    """The async runtime's threads stay with the parent. So they should hold no lock, and have no task to wait for."""
    _busy_at_fork[threading.get_ident()] = False
    _host.poolless += 1
    if _host.pooled and _host.poolless == len(_busy_at_fork) and hasattr(_process, "mlirAsyncRuntimeAwaitIdle"):
        _busy_at_fork[threading.get_ident()] = not _process.mlirAsyncRuntimeAwaitIdle(_SETTLING) & 1


def _resume_parent() -> None:
    _host.poolless -= _busy_at_fork.pop(threading.get_ident(), None) is not None


def _start_child() -> None:
    if any(_busy_at_fork.values()):
        _process.mlirAsyncRuntimeStopWaiting()
    _busy_at_fork.clear()
    _host.main, _host.calls, _host.floor, _host.poolless = threading.get_ident(), 0, 0, _host.pooled


os.register_at_fork(before=_leave_pool, after_in_parent=_resume_parent, after_in_child=_start_child)
