"""Let compiled code call Python, and carry an exception back across it."""

import ctypes
import threading
from collections.abc import Callable
from typing import Any

from ..errors import ExecutionError

FAILED = "a call into Python failed"
"""The message with which compiled code must fail if the first word of its block is still 0 after a callback."""

_pending = threading.local()


def wrap(function: Callable[[Any], None]) -> Any:
    """A C function of a pointer to 64-bit words. It sets the first word if `function` returns."""

    def call(words: Any) -> None:
        try:
            function(words)
            words[0] = 1
        except BaseException as error:
            _pending.error = error

    return ctypes.CFUNCTYPE(None, ctypes.POINTER(ctypes.c_int64))(call)


def failure() -> BaseException:
    """What this thread's last callback raised."""
    error: BaseException = vars(_pending).pop("error", ExecutionError(FAILED))
    return error
