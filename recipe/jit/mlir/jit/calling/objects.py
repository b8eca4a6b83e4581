"""Make an object file of a module, and load one, as the cache and perf need.

MLIR's engine takes only modules. So the object goes to LLVM's own JIT linker, through its C API.
"""

import ctypes
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from mlir import ir
from mlir._mlir_libs import _mlirExecutionEngine
from mlir.distribution import runtime_libs
from mlir.execution_engine import ExecutionEngine

from ..core.editing import children
from ..core.steps import Lowering
from ..importers.source import new_context
from .code import call_wrapper

LIBRARIES = ctypes.PyDLL(_mlirExecutionEngine.__file__)
"""The symbols of the libraries that it links: LLVM's and MLIR's."""
_PREFIX = b"_" * (sys.platform == "darwin")
_EXPORTED = 1
_SETTLING = 200  # milliseconds that unloading waits for the async runtime's tasks
_BY_THE_ENGINE = ("llvm.mlir.global_ctors", "llvm.mlir.global_dtors", "gpu.binary")


def call_llvm(name: str, *arguments: Any, gives: Any = ctypes.c_void_p) -> Any:
    """Each argument is a pointer or a size."""
    return ctypes.PYFUNCTYPE(gives, *[ctypes.c_void_p] * len(arguments))((f"LLVM{name}", LIBRARIES))(*arguments)


def _must(name: str, *arguments: Any) -> None:
    if error := call_llvm(name, *arguments):
        raise RuntimeError(f"linking failed: {call_llvm('GetErrorMessage', error, gives=ctypes.c_char_p).decode()}")


def _needs_engine(op: ir.Operation) -> bool:
    linkage = str(op.attributes["linkage"]) if "linkage" in op.attributes else ""
    return op.name in _BY_THE_ENGINE or "thread_local_" in op.attributes or linkage.endswith(("_weak>", "<common>"))


def is_possible(lowering: Lowering) -> bool:
    """Constructors and rare kinds of symbol need the engine, and a GPU's launcher is made of Python objects."""
    return not lowering.callbacks and not any(map(_needs_engine, children(lowering.module.body)))


def emit(lowering: Lowering) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "program.o")
        ExecutionEngine(lowering.module, 3, lowering.libraries).dump_to_object_file(str(path))
        return path.read_bytes()


@dataclass(frozen=True)
class Symbol:
    name: str
    section: bytes | None
    """None if the object only refers to it."""
    offset: int
    size: int


def _buffer(object_file: bytes) -> Any:
    return call_llvm("CreateMemoryBufferWithMemoryRangeCopy", object_file, len(object_file), b"mlir.jit")


def _symbols(object_file: bytes) -> list[Symbol]:
    found, buffer = [], _buffer(object_file)
    binary = call_llvm("CreateBinary", buffer, None, ctypes.byref(ctypes.c_void_p()))
    symbol, section = (call_llvm(f"ObjectFileCopy{kind}Iterator", binary) for kind in ("Symbol", "Section"))
    while not call_llvm("ObjectFileIsSymbolIteratorAtEnd", binary, symbol, gives=ctypes.c_int):
        name = call_llvm("GetSymbolName", symbol, gives=ctypes.c_char_p).removeprefix(_PREFIX)
        call_llvm("MoveToContainingSection", section, symbol)
        undefined = call_llvm("ObjectFileIsSectionIteratorAtEnd", binary, section, gives=ctypes.c_int)
        home = None if undefined else call_llvm("GetSectionName", section, gives=ctypes.c_char_p)
        offset = call_llvm("GetSymbolAddress", symbol, gives=ctypes.c_uint64)
        size = 0 if undefined else call_llvm("GetSectionSize", section, gives=ctypes.c_uint64) - offset
        # Two symbols are in no section without being wanted: the source file's name, and the linker's own table.
        # Others only mark where a section begins, or on Arm where code or data does.
        if name not in (b"", b"LLVMDialectModule", b"_GLOBAL_OFFSET_TABLE_", home, b"$x", b"$d"):
            found.append(Symbol(name.decode(), home, offset, size))
        call_llvm("MoveToNextSymbol", symbol)
    for kind, handle in (("SymbolIterator", symbol), ("SectionIterator", section), ("Binary", binary)):
        call_llvm(f"Dispose{kind}", handle)
    call_llvm("DisposeMemoryBuffer", buffer)
    return _trimmed(found)


def _trimmed(symbols: list[Symbol]) -> list[Symbol]:
    """Each ends where the next begins. LLVMGetSymbolSize is only for common symbols, and asserts that."""
    starts = sorted({(each.section or b"", each.offset) for each in symbols})
    sizes = {start: after[1] - start[1] for start, after in pairwise(starts) if start[0] == after[0]}
    return [replace(each, size=sizes.get((each.section or b"", each.offset), each.size)) for each in symbols]


def _resolver(names: list[str]) -> ExecutionEngine:
    """An engine whose one function fills a table with the addresses that a module's own engine would have found."""
    with new_context():
        symbols = [f"@{ir.StringAttr.get(name)}" for name in names]
        stores = (
            f"""%address{n} = llvm.mlir.addressof {symbol} : !llvm.ptr
            %at{n} = llvm.getelementptr %table[{n}] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
            llvm.store %address{n}, %at{n} : !llvm.ptr, !llvm.ptr"""
            for n, symbol in enumerate(symbols)
        )
        text = "".join(f"llvm.func {symbol}()\n" for symbol in symbols)
        text += f"llvm.func @jit.resolve(%table: !llvm.ptr) {{ {' '.join(stores)} llvm.return }}"
        return ExecutionEngine(ir.Module.parse(text), 0, runtime_libs(), enable_object_dump=False)


_unload = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("LLVMOrcDisposeLLJIT", LIBRARIES))


class _Session(ctypes.c_void_p):
    # This runs no Python code, in which a Ctrl-C would be raised and then ignored.
    __del__ = property(partial(partial, _unload))


class _TaskSession(ctypes.c_void_p):
    """A task runs a few more instructions after its call has seen it end. If the pool stays busy, the code stays."""

    def __del__(self, process: Any = ctypes.PyDLL(None), unload: Any = _unload, patience: int = _SETTLING) -> None:  # noqa: B008
        if process.mlirAsyncRuntimeAwaitIdle(patience) & 1:
            unload(self)


class Linked:
    """An object file in memory. `addresses` has the symbols that no library defines."""

    def __init__(self, object_file: bytes, addresses: Mapping[str, int]) -> None:
        self.symbols = _symbols(object_file)
        wanted = [symbol.name for symbol in self.symbols if symbol.section is None and symbol.name not in addresses]
        # Making an engine is also what readies LLVM for this processor.
        self._resolver, table = _resolver(wanted), (ctypes.c_uint64 * len(wanted))()
        pointer = ctypes.pointer(table)
        call_wrapper(self._resolver, "jit.resolve", ctypes.addressof(pointer))

        handle = ctypes.c_void_p()
        _must("OrcCreateLLJIT", ctypes.byref(handle), None)
        tasks = any(name.startswith("mlirAsyncRuntime") for name in wanted)
        self._session = session = (_TaskSession if tasks else _Session)(handle.value)
        known = {**addresses, **dict(zip(wanted, table, strict=True))}
        words = [
            word
            for name, address in known.items()
            for word in (call_llvm("OrcLLJITMangleAndIntern", session, name.encode()), address, _EXPORTED)
        ]
        library = call_llvm("OrcLLJITGetMainJITDylib", session)
        _must(
            "OrcJITDylibDefine",
            library,
            call_llvm("OrcAbsoluteSymbols", (ctypes.c_uint64 * len(words))(*words), len(known)),
        )
        _must("OrcLLJITAddObjectFile", session, library, _buffer(object_file))

    def address(self, name: str) -> int:
        found = ctypes.c_uint64()
        _must("OrcLLJITLookup", self._session, ctypes.byref(found), name.encode())
        return found.value

    def raw_lookup(self, name: str) -> int:
        """As an engine's: the wrapper of a function."""
        return self.address(f"_mlir_{name}")
