"""Machine code in this process."""

import ctypes
import threading
from collections.abc import Mapping
from typing import Any

from mlir.execution_engine import ExecutionEngine

from ..backend import entries
from ..core import gate
from ..core.steps import Lowering
from . import host
from .workspaces import Workspaces


class Code:
    """It is unloaded with its last reference, and until then keeps alive what it calls and reads."""

    def __init__(self, loader: Any, *needs: object) -> None:
        self._loader, self._needs, self._workspaces = loader, needs, Workspaces()
        addresses = (ctypes.c_void_p * 2)(host.ADDRESS, self._workspaces.address)
        self._invoke(entries.ATTACH, ctypes.addressof(addresses))

    def entry(self, key: int | str) -> int:
        return self._invoke(f"{entries.entry(key)}.address")

    def _invoke(self, name: str, word: int = 0) -> int:
        """An engine gives out only wrappers that take a list of pointers. `name` takes one word, or gives one."""
        cell = ctypes.c_ssize_t(word)
        call_wrapper(self._loader, name, ctypes.addressof(cell))
        return cell.value


class _GatedCode(Code):
    """Unloading releases the GIL inside C++, so a thread that does it must not meet a fork or the exit either.

    The main thread's programs do without this, as a Ctrl-C that struck a finaliser would be ignored.
    """

    def __del__(
        self, visit: Any = gate.visit, leak: Any = ctypes.pythonapi.Py_IncRef, box: Any = ctypes.py_object
    ) -> None:
        try:
            with visit():
                vars(self).pop("_loader", None)
        except SystemExit:
            leak(box(vars(self)))


def call_wrapper(loader: Any, name: str, pointer: int) -> None:
    if not (wrapper := loader.raw_lookup(name)):
        raise RuntimeError(loader._lookup_error(name))
    ctypes.CFUNCTYPE(None, ctypes.c_void_p)(wrapper)((ctypes.c_void_p * 1)(pointer))


def own(loader: Any, *needs: object) -> Code:
    """`loader` is an engine, or has its `raw_lookup`."""
    return (Code if threading.current_thread() is threading.main_thread() else _GatedCode)(loader, *needs)


def from_module(lowering: Lowering, addresses: Mapping[str, int], *needs: object) -> Code:
    engine = ExecutionEngine(lowering.module, 3, lowering.libraries, enable_object_dump=False)
    for name, callback in lowering.callbacks.items():
        engine.raw_register_runtime(name, ctypes.cast(callback, ctypes.c_void_p))
    for name, address in addresses.items():
        engine.raw_register_runtime(name, ctypes.c_void_p(address))
    return own(engine, lowering.callbacks, *needs)
