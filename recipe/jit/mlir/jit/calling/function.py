"""The checked call."""

import ctypes
import struct
from functools import cached_property
from typing import Any

import numpy as np

from ..backend import frame
from ..core.signature import Kind, Signature
from ..errors import ExecutionError
from ..frontend import sizes
from . import arguments, callbacks, results

_Entry = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_void_p)


class Function:
    """A compiled function. It keeps its code alive, and any number of threads may call it at once."""

    def __init__(self, signature: Signature, address: int, engine: object) -> None:
        self.signature = signature
        self._entry, self._engine = _Entry(address), engine

    def __repr__(self) -> str:
        return f"<mlir.jit.Function {self.signature}>"

    @cached_property
    def _plan(self) -> tuple[list[Any], Any, Any, list[results.Reader], list[int]]:
        """Made at the first call, so that a function that cannot be called does not spoil its module."""
        signature = self.signature
        if signature.unsupported:
            raise TypeError(f"{signature.name} cannot be called: Python has no value for {signature.unsupported.text}")
        starts, count = frame.starts(signature), len(signature.arguments)
        return (
            [
                arguments.checker(type, f"{signature.name}, argument {n}").words
                for n, type in enumerate(signature.arguments)
            ],
            ctypes.c_int64 * max(1, starts[-1]),
            struct.Struct(f"{starts[count]}q").pack_into,
            [results.reader(*pair) for pair in zip(signature.results, starts[count:], strict=False)],
            [n for n, type in enumerate(signature.arguments) if type.kind is Kind.TENSOR]
            if any(type.written for type in signature.arguments)
            else [],
        )

    def __call__(self, *values: Any) -> Any:
        checkers, new_frame, pack, readers, exposed = self._plan
        if len(values) != len(checkers):
            raise TypeError(f"{self.signature} takes {len(checkers)} arguments, got {len(values)}")
        if exposed:
            values = self._separate(values, exposed)
        words: list[int] = []
        held: list[arguments.Array] = []
        for check, value in zip(checkers, values):  # noqa: B905 (a keyword makes zip slow)
            words += check(value, held)
        memory = new_frame()
        pack(memory, 0, *words)
        if (message := self._entry(memory)) is not None:
            raise self._failure(message.decode(errors="replace"), values)
        if len(readers) == 1:
            return readers[0](memory)
        return tuple([read(memory) for read in readers]) or None

    def _separate(self, values: tuple[Any, ...], tensors: list[int]) -> tuple[Any, ...]:
        """A tensor keeps its value during the call, even if its memory is also passed as a memref."""
        arrays = {
            n: check.__self__.array(value)
            for n, (check, value) in enumerate(zip(self._plan[0], values, strict=True))
            if hasattr(value, "__dlpack__")
        }
        written = [array for n, array in arrays.items() if self.signature.arguments[n].written]
        shared = [n for n in tensors if n in arrays and any(np.may_share_memory(arrays[n], array) for array in written)]
        return tuple(arrays[n].copy() if n in shared else value for n, value in enumerate(values))

    def _failure(self, message: str, values: tuple[Any, ...]) -> BaseException:
        if message == callbacks.FAILED:
            return callbacks.failure()
        text = f"{self.signature.name}: {message}"
        if message.startswith(sizes.PREFIX):
            given = ", ".join(str(tuple(value.shape) if getattr(value, "shape", ()) else value) for value in values)
            return ValueError(f"{text}; got {given}")
        return MemoryError(text) if message == "out of memory" else ExecutionError(text)
