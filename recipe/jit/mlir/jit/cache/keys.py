"""The name of an entry: a hash of everything that the program depends on."""

import ctypes
import io
import os
import platform
import stat
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path

import numpy as np
from mlir import ir
from mlir._mlir_libs import _mlirExecutionEngine
from mlir.distribution import runtime_libs

from .. import targets
from ..core import gate
from . import chunks

# One from each of libLLVM, libMLIR, libMLIR-C and the engine's library.
_SYMBOLS = "LLVMGetHostCPUName", "_ZN4mlir11MLIRContextD1Ev", "mlirContextCreate", "mlirExecutionEngineCreate"


def key(parts: Sequence[object]) -> str:
    processor = [platform.machine(), targets.host("Name"), sorted(targets.host("Features").split(","))]
    return _hash([parts, processor, _versions(), [_stamp(library) for library in runtime_libs()]])


def _hash(part: object) -> str:
    return sha256(b"".join(_spell(part))).hexdigest()


def _spell(part: object) -> Iterator[bytes]:
    """Each part has its kind and its length in front, so that no two lists are spelled alike."""
    if part is None or isinstance(part, bool | int | float):
        yield f"{part!r};".encode()
    elif isinstance(part, str):
        yield b"text"
        yield from _spell(part.encode(errors="surrogatepass"))
    elif isinstance(part, bytes | bytearray | memoryview):
        data = memoryview(part).cast("B")
        yield b"bytes%d;" % len(data)
        yield from chunks.each(len(data), lambda start, end: sha256(data[start:end]).digest())
    elif isinstance(part, np.ndarray):
        yield f"array{part.dtype.name}{part.dtype.str}{part.shape};".encode()
        yield from _spell(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
    elif isinstance(part, os.PathLike):
        yield from _spell_file(part)
    elif isinstance(part, ir.Module):
        with gate.visit():
            part.operation.write_bytecode(stream := io.BytesIO())
        yield b"module"
        yield from _spell(stream.getbuffer())
    elif isinstance(part, Mapping):
        yield b"mapping"
        yield from _spell(sorted(map(_hash, part.items())))
    elif isinstance(part, list | tuple):
        yield b"list%d;" % len(part)
        for inner in part:
            yield from _spell(inner)
    else:
        raise TypeError(f"the cache cannot tell one {type(part).__name__} from another")


def _spell_file(path: os.PathLike[str]) -> Iterator[bytes]:
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise ValueError(f"the cache needs a regular file, which it can read twice, and {os.fspath(path)} is not one")
    with open(path, "rb") as stream:
        file, size = stream.fileno(), os.fstat(stream.fileno()).st_size
        yield b"file%d;" % size
        yield from chunks.each(size, lambda start, end: sha256(os.pread(file, end - start, start)).digest())


def _stamp(path: str) -> list[object]:
    """A library is too large to read, and its version does not tell one build from the next."""
    status = os.stat(path)
    return [os.path.basename(path), status.st_size, status.st_mtime_ns]


def _library(symbol: str) -> str:
    found = (ctypes.c_char_p * 4)()  # a Dl_info, which starts with the path
    ctypes.CDLL(None).dladdr(ctypes.CDLL(_mlirExecutionEngine.__file__)[symbol], found)
    return os.fsdecode(found[0] or b"")


@cache
def _versions() -> str:
    package, extensions = Path(__file__).parents[1], Path(_mlirExecutionEngine.__file__).parent
    code = [path.read_bytes() for path in sorted(package.rglob("*")) if path.suffix in (".py", ".mlir")]
    libraries = [*map(_library, _SYMBOLS), *sorted(map(str, extensions.glob("_mlir*.so")))]
    return _hash([code, [*map(_stamp, libraries)]])
