"""Recognise ELF, Mach-O and PE files, and read them with LIEF. Nothing is ever run."""

import importlib
import mmap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from mlir_linkcheck.binary import Binary, Format, Symbols
from mlir_linkcheck.formats.spans import DAMAGED
from mlir_linkcheck.report import InputError

UNKNOWN = "not an ELF, Mach-O or PE file"
_MACHO = (b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xfe\xed\xfa\xcf", b"\xfe\xed\xfa\xce")
# The size of a slice's offset in each kind of universal file.
_UNIVERSAL = {b"\xca\xfe\xba\xbe": 4, b"\xca\xfe\xba\xbf": 8}


class DamagedSymbols(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__("damaged symbol table")
        self.path = path


def _starts(stream: IO[bytes], offset: int, magic: bytes) -> bool:
    stream.seek(min(offset, stream.seek(0, 2)))
    return stream.read(len(magic)) == magic


def format_of(path: Path) -> Format | None:
    """None for any other file, a static archive included."""
    with path.open("rb", buffering=0) as stream:
        head = stream.read(64)
        if head[:4] == b"\x7fELF":
            return "elf"
        if head[:4] in _MACHO:
            return "macho"
        # Java's class files start like universal ones, with a version where the count of slices is.
        if head[:4] in _UNIVERSAL and int.from_bytes(head[4:8], "big") < 20:
            first_slice = int.from_bytes(head[16 : 16 + _UNIVERSAL[head[:4]]], "big")
            return None if _starts(stream, first_slice, b"!<arch>\n") else "macho"
        if head[:2] == b"MZ" and _starts(stream, int.from_bytes(head[60:], "little"), b"PE\0\0"):
            return "pe"
    return None


@contextmanager
def _reader(path: Path, format_: Format) -> Iterator[tuple[Any, IO[bytes], str]]:
    """The module for `format_`, the open file, and a name for it: LIEF takes only names that are text."""
    # LIEF is slow to import, and the command must be ready for Ctrl-C before that.
    importlib.import_module("lief").logging.disable()
    module = importlib.import_module(f"{__name__}.{format_}")
    with path.open("rb") as stream, warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"-?\d+ is not a valid", RuntimeWarning)  # a type that LIEF has no name for
        try:
            yield module, stream, f"/dev/fd/{stream.fileno()}"
        except (ValueError, RuntimeError, MemoryError):  # a name that is no text, or an exception from LIEF's C++
            raise InputError(DAMAGED) from None


def _symbols(path: Path, format_: Format) -> Symbols:
    try:
        with _reader(path, format_) as (module, _, name):
            symbols: Symbols = module.symbols(name)
    except (InputError, OSError):
        raise DamagedSymbols(path) from None
    return symbols


def read(path: Path) -> Binary | None:
    """None for an object file or a core dump, which no process loads."""
    format_ = format_of(path)
    if format_ is None:
        raise InputError(UNKNOWN)
    with (
        _reader(path, format_) as (module, stream, name),
        mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        make = partial(Binary, path=path, format=format_, read_symbols=partial(_symbols, path, format_))
        binary: Binary | None = module.read(name, data, make)
    return binary
