"""Read an ELF or Mach-O file with LIEF. Nothing is ever run."""

import mmap
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import lief

from mlir_linkcheck.components import COMPONENTS, Component
from mlir_linkcheck.report import InputError

_ELF = b"\x7fELF"
_MACHO = (b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe")
_UNIVERSAL = b"\xca\xfe\xba\xbe"

lief.logging.disable()


def _text(value: str | bytes) -> str:
    return os.fsdecode(value)


@dataclass(frozen=True)
class Symbols:
    exported: frozenset[str]
    unique: frozenset[str]


@dataclass(eq=False)
class Binary:
    path: Path  # with every link resolved
    machine: str
    macho: bool
    executable: bool
    soname: str | None
    needed: list[str]
    rpath: list[str]  # ELF's DT_RPATH or Mach-O's LC_RPATH: inherited by what this file loads
    runpath: list[str]
    holds: frozenset[Component]

    @cached_property
    def symbols(self) -> Symbols:
        """Slow, so it is read only for files that hold a second copy of something."""
        with _parsed(self.path, self.macho, symbols=True) as parsed:
            if self.macho:
                return Symbols(frozenset(_text(symbol.name)[1:] for symbol in parsed.exported_symbols), frozenset())
            exported, unique = set(), set()
            for symbol in parsed.dynamic_symbols:
                if symbol.shndx:
                    exported.add(_text(symbol.name))
                    if symbol.binding == lief.ELF.Symbol.BINDING.GNU_UNIQUE:
                        unique.add(_text(symbol.name))
            return Symbols(frozenset(exported), frozenset(unique))

    def exposes(self, component: Component) -> bool:
        return not self.executable and component.symbol in self.symbols.exported


@contextmanager
def _parsed(path: Path, macho: bool, symbols: bool) -> Iterator[Any]:
    # LIEF takes only names that are text.
    with path.open("rb") as stream, warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"-?\d+ is not a valid", RuntimeWarning)  # a type that LIEF has no name for
        name = f"/dev/fd/{stream.fileno()}"
        if macho:
            slices = lief.MachO.parse(name, lief.MachO.ParserConfig.deep if symbols else lief.MachO.ParserConfig.quick)
            parsed: Any = slices.at(0) if slices else None
        else:
            config = lief.ELF.ParserConfig()
            config.parse_dyn_symbols = symbols
            config.parse_relocations = config.parse_symtab_symbols = config.parse_symbol_versions = False
            config.parse_notes = config.parse_overlay = False
            parsed = lief.ELF.parse(name, config)
        if parsed is None:
            raise InputError("truncated or damaged binary")
        yield parsed


def _holds(data: mmap.mmap, spans: list[tuple[int, int]]) -> frozenset[Component]:
    return frozenset(
        component
        for component in COMPONENTS
        if any(data.find(marker, start, start + size) >= 0 for marker in component.markers for start, size in spans)
    )


def _require_whole(data: mmap.mmap, spans: list[tuple[int, int]]) -> None:
    if not spans or any(size and start + size > len(data) for start, size in spans):
        raise InputError("truncated or damaged binary")


def _read_elf(path: Path, data: mmap.mmap) -> Binary | None:
    with _parsed(path, macho=False, symbols=False) as elf:
        header, kinds = elf.header, lief.ELF.Header.FILE_TYPE
        if header.file_type in (kinds.REL, kinds.CORE):
            return None
        spans = [(part.file_offset, part.physical_size) for part in elf.segments if part.type == part.TYPE.LOAD]
        table = (header.section_header_offset, header.numberof_sections * header.section_header_size)
        _require_whole(data, spans)
        _require_whole(data, [table])
        constants = [(part.offset, part.size) for part in elf.sections if _text(part.name).startswith(".rodata")]
        entries = list(elf.dynamic_entries)

        def values(tag: Any, attribute: str) -> list[str]:
            return [_text(getattr(entry, attribute)) for entry in entries if entry.tag == tag]

        tags = lief.ELF.DynamicEntry.TAG
        soname = next(iter(values(tags.SONAME, "name")), None)
        runpath = [folder for value in values(tags.RUNPATH, "runpath") for folder in value.split(":")]
        rpath = [folder for value in values(tags.RPATH, "rpath") for folder in value.split(":")]
        return Binary(
            path,
            machine=f"{header.machine_type} {header.identity_class}",
            macho=False,
            executable=header.file_type == kinds.EXEC or (elf.has_interpreter and soname is None),
            soname=soname,
            needed=values(tags.NEEDED, "name"),
            rpath=[] if runpath else rpath,  # the loader ignores it beside a RUNPATH
            runpath=runpath,
            holds=_holds(data, constants or spans),
        )


def _read_macho(path: Path, data: mmap.mmap) -> Binary | None:
    with _parsed(path, macho=True, symbols=False) as macho:
        kinds, commands = lief.MachO.Header.FILE_TYPE, lief.MachO.LoadCommand.TYPE
        if macho.header.file_type in (kinds.OBJECT, kinds.DSYM, kinds.CORE):
            return None
        spans = [(macho.fat_offset + part.file_offset, part.file_size) for part in macho.segments]
        _require_whole(data, spans)
        names = [(library.command, _text(library.name)) for library in macho.libraries]
        return Binary(
            path,
            machine="Mach-O",
            macho=True,
            executable=macho.header.file_type == kinds.EXECUTE,
            soname=next((name for command, name in names if command == commands.ID_DYLIB), None),
            needed=[name for command, name in names if command not in (commands.ID_DYLIB, commands.LOAD_WEAK_DYLIB)],
            rpath=[_text(command.path) for command in macho.rpaths],
            runpath=[],
            holds=_holds(data, spans),
        )


def _is_macho(head: bytes) -> bool:
    # Java's class files start like universal binaries, with a version where the count of slices is.
    return head[:4] in _MACHO or (head[:4] == _UNIVERSAL and int.from_bytes(head[4:8], "big") < 20)


def is_binary(path: Path) -> bool:
    with path.open("rb", buffering=0) as stream:
        head = stream.read(8)
    return head[:4] == _ELF or _is_macho(head)


def read(path: Path) -> Binary | None:
    """None for an object file or a core dump, which no process loads."""
    if not is_binary(path):
        raise InputError("not an ELF or Mach-O file")
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return (_read_elf if data[:4] == _ELF else _read_macho)(path, data)
