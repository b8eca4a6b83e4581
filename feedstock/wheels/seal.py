"""seal.py FILE...: turn binaries that were linked against the conda packages into binaries for a wheel.

Afterwards a file finds the wheels' libraries in mlir/lib, and glibc's loader takes LLVM's and MLIR's
symbols from nowhere else. Other symbols, such as malloc, are bound as before. Every edit is made in
place, which keeps a library of 160 MB at its size and needs only the standard library.
"""

import re
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_ELF64_LITTLE_ENDIAN = b"\x7fELF\x02\x01"
_SHT_DYNAMIC, _SHT_DYNSYM, _SHT_VERDEF, _SHT_VERNEED = 6, 11, 0x6FFFFFFD, 0x6FFFFFFE
_DT_NEEDED, _DT_SONAME, _DT_RPATH, _DT_SYMBOLIC, _DT_BIND_NOW, _DT_RUNPATH, _DT_FLAGS = 1, 14, 15, 16, 24, 29, 30
_DF_SYMBOLIC, _DF_BIND_NOW = 2, 8
_STB_WEAK, _STB_GNU_UNIQUE = 2, 10
_VERSION_HIDDEN = 0x8000
_SEALED = re.compile(r"lib[\w-]+-\d+w\.so|(LLVM|MLIR)_\d+w")


def sealed_name(name: str) -> str:
    """libMLIR.so.21.1 is libMLIR-21w.so in the wheels, and the symbol version MLIR_21.1 is MLIR_21w."""
    name = re.sub(r"^(lib(?:LLVM|MLIR|MLIR-C|MLIRExecutionEngineShared))\.so\.(\d+)\.\d+$", r"\1-\2w.so", name)
    return re.sub(r"^((?:LLVM|MLIR)_\d+)\.\d+$", r"\1w", name)


def _hash(name: str) -> int:
    """The System V ABI's hash of a name."""
    value = 0
    for byte in name.encode():
        value = (value << 4) + byte
        value = (value ^ (value >> 24 & 0xF0)) & 0x0FFFFFFF
    return value


class _Section(NamedTuple):
    kind: int
    start: int
    size: int
    link: int


class _Elf:
    def __init__(self, data: bytearray) -> None:
        if not data.startswith(_ELF64_LITTLE_ENDIAN):
            raise ValueError("it is not a 64-bit little-endian ELF file")
        self.data = data
        table, size, count = struct.unpack_from("<Q10xHH", data, 40)
        sections = [_Section(*struct.unpack_from("<4xI16xQQI", data, table + n * size)) for n in range(count)]
        self.sections = {section.kind: section for section in sections}
        if not {_SHT_DYNAMIC, _SHT_DYNSYM} <= self.sections.keys():
            raise ValueError("it is not dynamically linked")
        self._strings = sections[self.sections[_SHT_DYNAMIC].link].start

    def word(self, at: int) -> int:
        return int.from_bytes(self.data[at : at + 4], "little")

    def string(self, index: int) -> str:
        start = self._strings + index
        return self.data[start : self.data.index(0, start)].decode(errors="surrogateescape")

    def overwrite(self, index: int, text: str) -> None:
        if len(text) > len(self.string(index)):
            raise ValueError(f"'{self.string(index)}' leaves no room for '{text}'")
        start = self._strings + index
        self.data[start : start + len(text) + 1] = text.encode() + b"\0"

    def rename(self, index: int) -> str:
        if (name := sealed_name(self.string(index))) != self.string(index):
            self.overwrite(index, name)
        return name

    def dynamic(self) -> Iterator[tuple[int, int, int]]:
        """The place, tag and value of each entry."""
        section = self.sections[_SHT_DYNAMIC]
        for at in range(section.start, section.start + section.size, 16):
            yield at, *struct.unpack_from("<qQ", self.data, at)

    def chain(self, at: int, next_field: int) -> Iterator[int]:
        """The places of records that each hold the distance to the next."""
        yield at
        while step := self.word(at + next_field):
            at += step
            yield at


def _use_the_wheels_libraries(elf: _Elf, run_path: str) -> None:
    """Under their usual names, a library that the process has loaded already would take their place."""
    entries = [(tag, value) for _, tag, value in elf.dynamic()]
    run_paths = [value for tag, value in entries if tag in (_DT_RPATH, _DT_RUNPATH)]
    for tag, value in entries:
        if tag in (_DT_NEEDED, _DT_SONAME) and _SEALED.fullmatch(elf.rename(value)) and not run_paths:
            raise ValueError(f"it has no run path. Link it with -rpath '{run_path}'")
    for value in run_paths:
        elf.overwrite(value, run_path)


def _require_exact_versions(elf: _Elf) -> None:
    """The loader lets a symbol with no version stand in for any version, unless the need is marked hidden."""
    if definitions := elf.sections.get(_SHT_VERDEF):
        for at in elf.chain(definitions.start, 16):
            name = elf.rename(elf.word(at + elf.word(at + 12)))
            struct.pack_into("<I", elf.data, at + 8, _hash(name))
    if needs := elf.sections.get(_SHT_VERNEED):
        for library in elf.chain(needs.start, 12):
            elf.rename(elf.word(library + 4))
            for at in elf.chain(library + elf.word(library + 8), 12):
                if _SEALED.fullmatch(name := elf.rename(elf.word(at + 8))):
                    flags, index = struct.unpack_from("<HH", elf.data, at + 4)
                    struct.pack_into("<IHH", elf.data, at, _hash(name), flags, index | _VERSION_HIDDEN)


def _prefer_own_symbols(elf: _Elf) -> None:
    """Otherwise any global library could supply its vtables and template instances."""
    entries = {tag: (at, value) for at, tag, value in elf.dynamic()}
    if _DT_FLAGS in entries:
        at, flags = entries[_DT_FLAGS]
        struct.pack_into("<qQ", elf.data, at, _DT_FLAGS, flags | _DF_SYMBOLIC)
    elif _DT_BIND_NOW in entries:
        struct.pack_into("<qQ", elf.data, entries[_DT_BIND_NOW][0], _DT_FLAGS, _DF_BIND_NOW | _DF_SYMBOLIC)
    elif _DT_SYMBOLIC not in entries:
        raise ValueError("it has no flags to set. Link it with -z now")


def _weaken_unique_symbols(elf: _Elf) -> None:
    """The loader keeps one STB_GNU_UNIQUE symbol of a name in a process, whatever its scope or version."""
    table = elf.sections[_SHT_DYNSYM]
    weakened = bytes(_STB_WEAK << 4 | info & 15 if info >> 4 == _STB_GNU_UNIQUE else info for info in range(256))
    infos = slice(table.start + 4, table.start + table.size, 24)
    elf.data[infos] = elf.data[infos].translate(weakened)


def seal(file: Path) -> None:
    """`file` is to be installed in mlir/lib if its folder is named lib, and else in a folder beside that."""
    try:
        elf = _Elf(bytearray(file.read_bytes()))
        _use_the_wheels_libraries(elf, "$ORIGIN" if file.absolute().parent.name == "lib" else "$ORIGIN/../lib")
        _require_exact_versions(elf)
        _prefer_own_symbols(elf)
        _weaken_unique_symbols(elf)
    except (ValueError, IndexError, struct.error) as error:
        reason = error if isinstance(error, ValueError) else "it is damaged"
        raise ValueError(f"cannot seal {file}: {reason}.") from None
    # A new file, since the old one may be a hard link into a package cache.
    partial = file.with_name(f"{file.name}.sealing")
    partial.write_bytes(elf.data)
    partial.chmod(file.stat().st_mode)
    partial.replace(file)


if __name__ == "__main__":
    try:
        for argument in sys.argv[1:] or sys.exit(__doc__):
            seal(Path(argument))
    except (OSError, ValueError) as problem:
        sys.exit(f"error: {problem}")
