"""Mach-O, the format of macOS. A universal file counts as the sum of its slices."""

import mmap
import os
import struct
from collections.abc import Callable
from typing import Any

import lief

from mlir_linkcheck.binary import Binary, Symbols
from mlir_linkcheck.formats.spans import DAMAGED, components_in, require_whole
from mlir_linkcheck.report import InputError

_LC_SYMTAB = 2
# By a universal file's magic number: the layout of a slice's entry, with only its offset.
_SLICES = {b"\xca\xfe\xba\xbe": struct.Struct(">8xI8x"), b"\xca\xfe\xba\xbf": struct.Struct(">8xQ16x")}


def _require_strings(data: mmap.mmap) -> None:
    """LIEF allocates what a string table claims, up to 4 GB, before it looks at the file's size."""
    try:
        starts = [0]
        if entry := _SLICES.get(data[:4]):
            starts = [entry.unpack_from(data, 8 + index * entry.size)[0] for index in range(data[7])]
        for start in starts:
            order = ">" if data[start] == 0xFE else "<"
            magic, count = struct.unpack_from(f"{order}I12xI", data, start)
            place = start + (32 if magic & 1 else 28)
            for _ in range(count):
                command, size = struct.unpack_from(f"{order}2I", data, place)
                if size < 8:
                    raise InputError(DAMAGED)
                if command == _LC_SYMTAB:
                    offset, length = struct.unpack_from(f"{order}16x2I", data, place)
                    require_whole(data, [(start + offset, length)])
                place += size
    except (IndexError, OverflowError, struct.error):
        raise InputError(DAMAGED) from None


def _parse(name: str, config: Any) -> Any:
    if not (slices := lief.MachO.parse(name, config)):
        raise InputError(DAMAGED)
    return slices


def symbols(name: str) -> Symbols:
    config = lief.MachO.ParserConfig.quick
    config.parse_dyld_exports = True
    slices = _parse(name, config)
    return Symbols(frozenset(os.fsdecode(symbol.name)[1:] for part in slices for symbol in part.exported_symbols))


def read(name: str, data: mmap.mmap, make: Callable[..., Binary]) -> Binary | None:
    _require_strings(data)
    whole = _parse(name, lief.MachO.ParserConfig.quick)
    slices, kinds, commands = list(whole), lief.MachO.Header.FILE_TYPE, lief.MachO.LoadCommand.TYPE
    kind = slices[0].header.file_type
    if kind in (kinds.OBJECT, kinds.DSYM, kinds.CORE):
        return None
    # LIEF leaves out the slices and commands that it cannot read.
    promised = int.from_bytes(data[4:8], "big") if data[:2] == b"\xca\xfe" else 1
    if len(slices) != promised or any(len(part.commands) != part.header.nb_cmds for part in slices):
        raise InputError(DAMAGED)
    spans = [(part.fat_offset + span.file_offset, span.file_size) for part in slices for span in part.segments]
    names = [(library.command, os.fsdecode(library.name)) for part in slices for library in part.libraries]
    needed = [name for command, name in names if command not in (commands.ID_DYLIB, commands.LOAD_WEAK_DYLIB)]
    return make(
        machines=frozenset(str(part.header.cpu_type) for part in slices),
        executable=kind == kinds.EXECUTE,
        soname=next((name for command, name in names if command == commands.ID_DYLIB), None),
        needed=list(dict.fromkeys(needed)),
        holds=components_in(data, spans),
        rpath=list(dict.fromkeys(os.fsdecode(command.path) for part in slices for command in part.rpaths)),
    )
