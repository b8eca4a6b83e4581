"""A compiled module."""

import ctypes
import os
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mlir.execution_engine import ExecutionEngine

from ..backend import entries
from ..core import gate
from ..core.signature import Signature
from ..core.steps import Lowering, Step
from . import host
from .function import Function


class _Code:
    """An engine, and the Python functions that it calls."""

    def __init__(self, lowering: Lowering) -> None:
        self.callbacks = lowering.callbacks
        self.engine = ExecutionEngine(lowering.module, 3, lowering.libraries, enable_object_dump=False)
        for name, callback in self.callbacks.items():
            self.engine.raw_register_runtime(name, ctypes.cast(callback, ctypes.c_void_p))
        entries.attach(self.engine, host.ADDRESS)


class _GatedCode(_Code):
    """Unloading releases the GIL inside C++, so a thread that does it must not meet a fork or the exit either.

    The main thread's programs do without this, as a Ctrl-C that struck a finaliser would be ignored.
    """

    def __del__(
        self, visit: Any = gate.visit, leak: Any = ctypes.pythonapi.Py_IncRef, box: Any = ctypes.py_object
    ) -> None:
        try:
            with visit():
                vars(self).pop("engine", None)
        except SystemExit:
            leak(box(vars(self)))


class Program:
    """Its public functions are items, and also attributes unless the name is one of this class's."""

    def __init__(self, lowering: Lowering, signatures: list[Signature]) -> None:
        self._lowering = lowering
        self._functions: dict[str, Function] = {}
        code = (_Code if threading.current_thread() is threading.main_thread() else _GatedCode)(lowering)
        for number, signature in enumerate(signatures):
            address = 0 if signature.unsupported else entries.address(code.engine, number)
            self._functions[signature.name] = Function(signature, address, code)
        vars(self).update({name: f for name, f in self._functions.items() if name not in dir(self)})

    def __getitem__(self, name: str) -> Function:
        if name not in self._functions:
            raise KeyError(f"there is no public function {name!r}, only {list(self)}")
        return self._functions[name]

    def __getattr__(self, name: str) -> Function:
        raise AttributeError(f"there is no public function {name!r}, only {list(vars(self).get('_functions', ()))}")

    def __iter__(self) -> Iterator[str]:
        return iter(self._functions)

    def __repr__(self) -> str:
        return f"<mlir.jit.Program {list(self)}>"

    @property
    def steps(self) -> tuple[Step, ...]:
        """Each step of the lowering, with the IR after it."""
        return tuple(self._lowering.steps)

    @property
    def pipeline(self) -> str:
        """The passes, transform scripts and rewrites that were run, in order."""
        return "\n\n".join(f"// {step.title}\n{step.recipe}" for step in self.steps)

    @property
    def lowered(self) -> str:
        """The module in the LLVM dialect, without its large constants."""
        return self.steps[-1].ir

    def export(self, path: str | os.PathLike[str]) -> tuple[Path, Path]:
        """Writes an object file and a C header, at `path` with the suffixes .o and .h, and gives their paths."""
        from .export import export

        if self._lowering.callbacks:
            raise ValueError("a program for a GPU launches through Python; only target='cpu' can be exported")
        with gate.visit():
            return export(self._lowering, [function.signature for function in self._functions.values()], Path(path))
