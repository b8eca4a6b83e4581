"""A compiled module."""

import ctypes
import os
from collections.abc import Iterator
from pathlib import Path

from mlir.execution_engine import ExecutionEngine

from ..backend import entries
from ..core.signature import Signature
from ..core.steps import Lowering, Step
from ..errors import CompileError
from .function import Function


class Program:
    """Its public functions are items, and also attributes unless the name is one of this class's."""

    def __init__(self, lowering: Lowering, signatures: list[Signature]) -> None:
        self._lowering = lowering
        self._functions: dict[str, Function] = {}
        try:
            engine = ExecutionEngine(lowering.module, 3, lowering.libraries, enable_object_dump=False)
            for name, callback in lowering.callbacks.items():
                engine.raw_register_runtime(name, ctypes.cast(callback, ctypes.c_void_p))
            for number, signature in enumerate(signatures):
                address = 0 if signature.unsupported else entries.address(engine, number)
                self._functions[signature.name] = Function(signature, address, (engine, lowering.callbacks))
        except RuntimeError as error:
            raise CompileError(f"{lowering.origin}: {error}") from None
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
        return export(self._lowering, [function.signature for function in self._functions.values()], Path(path))
