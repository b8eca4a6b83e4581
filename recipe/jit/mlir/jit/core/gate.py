"""Keep threads out of MLIR and LLVM while the process forks or exits.

A child would inherit the locks that they hold. At exit, Python ends a thread by unwinding it, which C++ frames turn
into an abort. The gate has no lock itself: a finaliser may come by at any point, and the GIL orders these few steps.
"""

import atexit
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_inside: dict[object, int] = {}
"""The thread of each visit."""
_forking: set[int] = set()
_exiting: set[int] = set()
_PAUSE = 0.001


def check() -> None:
    """Ends this thread quietly if another is shutting Python down."""
    if _exiting and threading.get_ident() not in _exiting:
        raise SystemExit


@contextmanager
def visit() -> Iterator[None]:
    token, thread = object(), threading.get_ident()
    awaited = thread in _forking or thread in list(_inside.values())
    try:
        _inside[token] = thread
        while _forking and not awaited:
            del _inside[token]
            time.sleep(_PAUSE)
            _inside[token] = thread
        check()
        yield
    finally:
        _inside.pop(token, None)


def _close(reason: set[int]) -> None:
    reason.add(threading.get_ident())
    while set(_inside.values()) - reason:
        time.sleep(_PAUSE)


def _start_child() -> None:
    _forking.clear()
    _inside.clear()


atexit.register(_close, _exiting)
os.register_at_fork(
    before=lambda: _close(_forking),
    after_in_parent=lambda: _forking.discard(threading.get_ident()),
    after_in_child=_start_child,
)
