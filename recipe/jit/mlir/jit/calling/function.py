"""The checked call."""

import ctypes
import struct
from typing import TYPE_CHECKING, Any

import numpy as np

from ..backend import frame
from ..core.signature import Kind, Signature
from ..errors import ExecutionError
from ..frontend import sizes
from . import callbacks, host, results
from .arguments import Argument, Array, Dense, Scalar, clear_stray_bits, has_stray_bits
from .sparse import Sparse

if TYPE_CHECKING:
    from .profile import Profile, Profiler

_Entry = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_void_p)
_CHECKERS: dict[Kind, type[Argument]] = {Kind.SCALAR: Scalar, Kind.CSR: Sparse}
_Plan = tuple[list[Any], Any, Any, list[results.Reader], bool]


class Function:
    """A compiled function. It keeps its code alive, and any number of threads may call it at once."""

    def __init__(self, signature: Signature, address: int, code: object, profiler: "Profiler | None" = None) -> None:
        self.signature = signature
        self._entry, self._code, self._profiler = _Entry(address), code, profiler
        self._plan: _Plan | None = None

    def __repr__(self) -> str:
        return f"<mlir.jit.Function {self.signature}>"

    def profile(self, *values: Any, repeat: int | None = None) -> "Profile":
        """Times each layer, over `repeat` calls or for about a second. The first use compiles a copy with timers."""
        assert self._profiler is not None
        return self._profiler.run(self.signature, values, repeat)

    def _make_plan(self) -> _Plan:
        """At the first call, so that a function that cannot be called does not spoil its module."""
        signature, types = self.signature, self.signature.arguments
        if signature.unsupported:
            raise TypeError(f"{signature.name} cannot be called: Python has no value for {signature.unsupported.text}")
        starts = frame.starts(signature)
        outputs = list(zip(signature.results, starts[len(types) :], strict=False))
        self._allocations = [word for pair in outputs for word in frame.allocations(*pair)]
        self._arguments = [
            _CHECKERS.get(type.kind, Dense)(type, f"{signature.name}, argument {n}") for n, type in enumerate(types)
        ]
        fragile = any(t.kind in (Kind.TENSOR, Kind.CSR) or (t.kind, t.dtype) == (Kind.MEMREF, "bool") for t in types)
        self._plan = (
            [argument.words for argument in self._arguments],
            ctypes.c_int64 * max(1, starts[-1]),
            struct.Struct(f"{starts[len(types)]}q").pack_into,
            [results.reader(*pair) for pair in outputs],
            fragile and any(type.written for type in types),
        )
        return self._plan

    def __call__(self, *values: Any) -> Any:
        checkers, new_frame, pack, readers, exposed = self._plan or self._make_plan()
        if len(values) != len(checkers):
            raise TypeError(f"{self.signature} takes {len(checkers)} arguments, got {len(values)}")
        if exposed:
            values = self._separate(values)
        words: list[int] = []
        held: list[Array] = []
        for check, value in zip(checkers, values):  # noqa: B905 (a keyword makes zip slow)
            words += check(value, held)
        memory = new_frame()
        pack(memory, 0, *words)
        try:
            if (message := self._entry(memory)) is not None:
                raise self._failure(message.decode(errors="replace"), values)
            if len(readers) == 1:
                return readers[0](memory)
            return tuple([read(memory) for read in readers]) or None
        except BaseException:
            results.discard(memory, self._allocations)
            raise

    def _separate(self, values: tuple[Any, ...]) -> tuple[Any, ...]:
        """A tensor keeps its value during the call, even if its memory is also passed as a memref."""
        pairs = [
            (argument.type, argument.array(value) if hasattr(value, "__dlpack__") else value)
            for argument, value in zip(self._arguments, values, strict=True)
        ]
        written = [value for type, value in pairs if type.written and isinstance(value, np.ndarray)]
        for array in written:
            # Or a memref that only reads the same bools would be given a copy, and miss what is written.
            if array.dtype == bool and array.flags.writeable and has_stray_bits(array):
                clear_stray_bits(array)

        def shared(kind: Kind, value: Any) -> bool:
            parts = [value] if kind is Kind.TENSOR and isinstance(value, np.ndarray) else []
            if kind is Kind.CSR and getattr(value, "format", None) == "csr":
                parts = [value.indptr, value.indices, value.data]
            return any(np.may_share_memory(part, array) for part in parts for array in written)

        return tuple(value.copy() if shared(type.kind, value) else value for type, value in pairs)

    def _failure(self, message: str, values: tuple[Any, ...]) -> BaseException:
        if message == host.INTERRUPTED:
            return host.interruption()
        if message == host.CLOSING:
            return SystemExit()
        if message == callbacks.FAILED:
            return callbacks.failure()
        text = f"{self.signature.name}: {message}"
        if message.startswith(sizes.PREFIX):
            given = ", ".join(str(tuple(value.shape) if getattr(value, "shape", ()) else value) for value in values)
            return ValueError(f"{text}; got {given}")
        return MemoryError(text) if message.startswith("out of memory") else ExecutionError(text)
