"""What execution_engine.py adds to the native class."""

import ctypes
import os
import sys
import threading
import time
from typing import Any

from . import _async_tasks
from ._mlir_libs import _mlirExecutionEngine

# After the import of the native module, whose own hooks must run later.
_async_tasks.register_hooks()


class Engine(_mlirExecutionEngine.ExecutionEngine):
    def dump_to_object_file(self, file_name: "str | os.PathLike[str]") -> None:
        """Write the module as a position-independent object file."""
        path, contents = os.fspath(file_name), self._emit_object()
        with open(path, "wb") as file:
            file.write(contents)

    def _lookup_failure(self, name: str) -> RuntimeError:
        reason = self._lookup_error(f"_mlir_ciface_{name}")
        if reason.startswith(("compiling failed", "linking failed")):
            return RuntimeError(f"Cannot call {name}: {reason}")
        return RuntimeError(f"Unknown function {name}")


def address(argument: Any) -> "int | ctypes.c_void_p | None":
    if isinstance(argument, ctypes._Pointer):
        # A cast ties its argument into a cycle, and with it an array.
        return ctypes.c_void_p.from_address(ctypes.addressof(argument)).value
    return ctypes.cast(argument, ctypes.c_void_p)


class _Shutdown:
    """Python 3.10 crashes if it frees the interpreter while a daemon thread still waits for the GIL.

    Threads that use an engine at exit queue up for it. This hands it over during the shutdown, which ends them.
    """

    # The public count takes a lock, which a thread that has been ended may hold.
    def __del__(self, threads: Any = threading._active, sleep: Any = time.sleep) -> None:
        if len(threads) > 1:
            sleep(0.02)


if sys.version_info < (3, 11):
    _shutdown = _Shutdown()
