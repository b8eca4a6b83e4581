"""ELF, the format of Linux."""

import mmap
import os
import struct
from collections.abc import Callable
from typing import Any

import lief

from mlir_linkcheck.binary import Binary, Symbols
from mlir_linkcheck.components import COMPONENTS
from mlir_linkcheck.formats.spans import DAMAGED, components_in, require_whole
from mlir_linkcheck.report import InputError

_DF_SYMBOLIC = 2
_ET_REL, _ET_CORE = 1, 4
_SHT_NULL, _SHT_NOBITS = 0, 8
# By class: where the header keeps its two tables, and the type, offset and size of a segment and of a section.
_LAYOUTS = {1: ("28x2I6x4H", "2I8xI", "4xI8x2I"), 2: ("32x2Q6x4H", "I4xQ16xQ", "4xI16x2Q")}


def _require_sizes(data: mmap.mmap) -> None:
    """LIEF allocates what a segment or section claims, up to gigabytes, before it looks at the file's size."""
    try:
        header, segment, section = (struct.Struct("<>"[data[5] == 2] + layout) for layout in _LAYOUTS[data[4]])
        segments, sections, segment_size, segment_count, section_size, section_count = header.unpack_from(data)
        parts = [segment.unpack_from(data, segments + index * segment_size) for index in range(segment_count)]
        parts += [section.unpack_from(data, sections + index * section_size) for index in range(section_count)]
    except (LookupError, OverflowError, struct.error):
        raise InputError(DAMAGED) from None
    spans = [(start, size) for kind, start, size in parts if kind not in (_SHT_NULL, _SHT_NOBITS)]
    require_whole(data, [(sections, section_count * section_size), *spans])


def _parse(name: str, with_symbols: bool) -> Any:
    config = lief.ELF.ParserConfig()
    config.parse_dyn_symbols = config.parse_symbol_versions = with_symbols
    config.parse_relocations = config.parse_symtab_symbols = config.parse_notes = config.parse_overlay = False
    if (elf := lief.ELF.parse(name, config)) is None:
        raise InputError(DAMAGED)
    return elf


def symbols(name: str) -> Symbols:
    elf = _parse(name, with_symbols=True)
    telling = {component.symbol for component in COMPONENTS}
    exported, unique, versions = set(), set(), {}
    for symbol in elf.dynamic_symbols:
        if symbol.shndx:
            exported.add(text := os.fsdecode(symbol.name))
            if symbol.binding == lief.ELF.Symbol.BINDING.GNU_UNIQUE:
                unique.add(text)
            if text in telling and symbol.has_version and symbol.symbol_version.has_auxiliary_version:
                versions[text] = os.fsdecode(symbol.symbol_version.symbol_version_auxiliary.name)
    return Symbols(frozenset(exported), frozenset(unique), versions)


def _folders(values: list[str]) -> list[str]:
    # The loader ignores an empty list. An empty entry of a longer one is the working folder.
    return [folder for value in values if value for folder in value.split(":")]


def read(name: str, data: mmap.mmap, make: Callable[..., Binary]) -> Binary | None:
    if int.from_bytes(data[16:18], "big" if data[5:6] == b"\2" else "little") in (_ET_REL, _ET_CORE):
        return None
    _require_sizes(data)
    elf = _parse(name, with_symbols=False)
    header, kinds, tags = elf.header, lief.ELF.Header.FILE_TYPE, lief.ELF.DynamicEntry.TAG
    spans = [(part.file_offset, part.physical_size) for part in elf.segments if part.type == part.TYPE.LOAD]
    require_whole(data, spans)
    constants = [
        (part.offset, part.size)
        for part in elf.sections
        if os.fsdecode(part.name).startswith(".rodata") and part.type != part.TYPE.NOBITS
    ]
    entries = list(elf.dynamic_entries)

    def values(tag: Any, attribute: str) -> list[str]:
        return [os.fsdecode(getattr(entry, attribute)) for entry in entries if entry.tag == tag]

    needed = values(tags.NEEDED, "name")
    dynamic = any(part.type == part.TYPE.DYNAMIC and part.physical_size for part in elf.segments)
    # LIEF leaves out or empties what it cannot read.
    if (dynamic and not entries) or "" in needed:
        raise InputError(DAMAGED)
    soname = next(iter(values(tags.SONAME, "name")), None)
    runpath = values(tags.RUNPATH, "runpath")
    return make(
        machines=frozenset({f"{header.machine_type} {header.identity_class}"}),
        executable=header.file_type == kinds.EXEC or (elf.has_interpreter and soname is None),
        soname=soname,
        needed=needed,
        holds=components_in(data, constants or spans),
        rpath=[] if runpath else _folders(values(tags.RPATH, "rpath")),  # the loader ignores it beside a RUNPATH
        runpath=_folders(runpath) if runpath else None,
        symbolic=any(
            entry.tag == tags.SYMBOLIC or (entry.tag == tags.FLAGS and entry.value & _DF_SYMBOLIC) for entry in entries
        ),
    )
