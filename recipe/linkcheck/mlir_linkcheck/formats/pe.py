"""PE, the format of Windows."""

import mmap
import os
from collections.abc import Callable
from typing import Any

import lief

from mlir_linkcheck.binary import Binary, Symbols
from mlir_linkcheck.formats.spans import DAMAGED, components_in
from mlir_linkcheck.report import InputError


def _parse(name: str, with_symbols: bool) -> Any:
    config = lief.PE.ParserConfig()
    config.parse_exports = with_symbols
    config.parse_reloc = config.parse_rsrc = config.parse_signature = False
    if (pe := lief.PE.parse(name, config)) is None:
        raise InputError(DAMAGED)
    return pe


def symbols(name: str) -> Symbols:
    pe = _parse(name, with_symbols=True)
    entries = pe.get_export().entries if pe.has_exports else ()
    return Symbols(frozenset(os.fsdecode(entry.name) for entry in entries))


def read(name: str, data: mmap.mmap, make: Callable[..., Binary]) -> Binary:
    pe = _parse(name, with_symbols=False)
    return make(
        machines=frozenset({str(pe.header.machine)}),
        executable=not pe.header.has_characteristic(lief.PE.Header.CHARACTERISTICS.DLL),
        soname=None,
        # Like a weak library on macOS, one that is loaded with a delay may be absent.
        needed=[os.fsdecode(library.name) for library in pe.imports],
        holds=components_in(data, [(part.pointerto_raw_data, part.sizeof_raw_data) for part in pe.sections]),
        symbolic=True,  # every import names its library
    )
