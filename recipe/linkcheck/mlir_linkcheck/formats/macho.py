"""Mach-O, the format of macOS. A universal file counts as the sum of its slices."""

import mmap
import os
from collections.abc import Callable
from typing import Any

import lief

from mlir_linkcheck.binary import Binary, Symbols
from mlir_linkcheck.formats.spans import DAMAGED, components_in
from mlir_linkcheck.report import InputError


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
