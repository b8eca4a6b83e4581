"""The edits to an ELF file that neither a linker's flags nor patchelf can make. No code or data moves."""

import mmap
import re
import stat
import struct
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from elftools.elf.elffile import ELFFile
from elftools.elf.hash import ELFHashTable

from . import Unfit, names

_SYMBOL, _RECORD = struct.Struct("<IBBH16x"), 16
_NO_VERSION, _EXACT = 1, 0x8000
_DT_FLAGS, _DF_SYMBOLIC = 30, 2
_STB_WEAK, _STB_GNU_UNIQUE, _STT_OBJECT, _STV_PROTECTED = 2, 10, 1, 3
_COPY_RELOCATION = {"EM_X86_64": 5, "EM_AARCH64": 1024}


class Need(NamedTuple):
    """A symbol version that the file asks of a library. `library` and `name` are places among its strings."""

    library: int
    name: int
    flags: int
    number: int


class Place(NamedTuple):
    address: int
    offset: int
    size: int


class Elf:
    def __init__(self, data: mmap.mmap) -> None:
        self._data, self._file = data, ELFFile(data)
        self._sections = {section.name: section for section in self._file.iter_sections()}
        self.executable = ".interp" in self._sections
        # Not an object file, a static program or a GPU's kernel.
        self.dynamic = ".dynamic" in self._sections and self._file["e_machine"] in _COPY_RELOCATION

    def place(self, section: str) -> Place:
        header = self._sections.get(section)
        return Place(header["sh_addr"], header["sh_offset"], header["sh_size"]) if header else Place(0, 0, 0)

    def _bytes(self, section: str) -> bytes:
        _, offset, size = self.place(section)
        return self._data[offset : offset + size]

    def string(self, index: int) -> str:
        return str(self._sections[".dynstr"].get_string(index))

    def values(self, *tags: str) -> dict[int, int]:
        """The dynamic entries that have one of `tags`, by their offsets in the file."""
        entries = enumerate(self._sections[".dynamic"].iter_tags())
        return {self.place(".dynamic").offset + 16 * n: tag["d_val"] for n, tag in entries if tag["d_tag"] in tags}

    def strings(self, *tags: str) -> list[str]:
        return [self.string(index) for index in self.values(*tags).values()]

    def _symbols(self) -> Iterator[tuple[int, tuple[int, ...], int]]:
        """The number, fields and version of each."""
        versions = memoryview(self._bytes(".gnu.version")).cast("H")
        for number, fields in enumerate(_SYMBOL.iter_unpack(self._bytes(".dynsym"))):
            yield number, fields, versions[number] if versions else _NO_VERSION

    def needs(self) -> list[Need]:
        table = self._sections.get(".gnu.version_r")
        found = [
            Need(library["vn_file"], need["vna_name"], need["vna_flags"], need["vna_other"] & ~_EXACT)
            for library, needs in (table.iter_versions() if table else ())
            for need in needs
        ]
        return list(dict.fromkeys(found))

    def imports(self, need: Need) -> set[str]:
        return {self.string(fields[0]) for _, fields, version in self._symbols() if version == need.number}

    def copied_variables(self) -> list[str]:
        """Those of which an executable has its own copy, less the variables of the C and C++ libraries."""
        system = {need.number for need in self.needs() if not names.VERSION.fullmatch(self.string(need.name))}
        copy = _COPY_RELOCATION[self._file["e_machine"]]
        copied = {symbol for kind, symbol in struct.iter_unpack("<8xII8x", self._bytes(".rela.dyn")) if kind == copy}
        return [
            self.string(fields[0]) for n, fields, version in self._symbols() if n in copied and version not in system
        ]

    def rename(self) -> None:
        """patchelf renames no version, and would add a copy of all the strings, 10 MB in libMLIR, for a library."""
        for old in re.finditer(rb"\0((?:lib)?(?:LLVM|MLIR)[\w.-]*\d\.\d+)(?=\0)", self._bytes(".dynstr")):
            start = self.place(".dynstr").offset + old.start(1)
            self._data[start : start + len(old[1])] = (
                names.in_wheels(old[1].decode()).encode().ljust(len(old[1]), b"\0")
            )
        table, at = self._sections.get(".gnu.version_d"), self.place(".gnu.version_d").offset
        for version, (name, *_) in table.iter_versions() if table else ():
            struct.pack_into("<I", self._data, at + 8, ELFHashTable.elf_hash(name.name))
            at += version["vd_next"]

    def table(self, needs: Collection[Need]) -> bytes:
        """A .gnu.version_r in which a symbol with no version cannot stand in for one of LLVM's or MLIR's.

        GNU ld refuses a library with only such exact needs, so a plain twin comes first. The loader keeps the last.
        """
        libraries: dict[int, list[Need]] = {}
        for need in needs:
            ours = names.VERSION.fullmatch(self.string(need.name))
            exact = [need._replace(number=need.number | _EXACT)] if ours else []
            libraries.setdefault(need.library, []).extend(exact if ours and self.executable else [need, *exact])
        table = bytearray()
        for left, (library, own) in enumerate(libraries.items(), 1 - len(libraries)):
            table += struct.pack("<HHIII", 1, len(own), library, _RECORD, _RECORD * (len(own) + 1) if left else 0)
            for more, need in enumerate(own, 1 - len(own)):
                digest = ELFHashTable.elf_hash(self.string(need.name))
                table += struct.pack("<IHHII", digest, need.flags, need.number, need.name, _RECORD if more else 0)
        return bytes(table)

    def set_needs(self, needs: Collection[Need], room: Place) -> None:
        """Writes their table into `room`. Symbols lose any other version that they asked for."""
        dropped = {need.number for need in self.needs()} - {need.number for need in needs}
        for number, _, version in self._symbols():
            if version in dropped:
                struct.pack_into("<H", self._data, self.place(".gnu.version").offset + 2 * number, _NO_VERSION)
        table, count, padding = self.table(needs), len({need.library for need in needs}), -room.address % 8
        address, offset = room.address + padding, room.offset + padding
        others = [self.place(name) for name in self._sections if name != ".gnu.version_r"]
        if any(
            other.address < address + len(table) and address < other.address + other.size
            for other in others
            if other.address
        ):
            raise Unfit("patchelf left no room in it for the symbol versions")
        self._data[offset : offset + len(table)] = table
        header = self._file["e_shoff"] + self._file["e_shentsize"] * self._file.get_section_index(".gnu.version_r")
        struct.pack_into("<QQQ", self._data, header + 16, address, offset, len(table))
        struct.pack_into("<I", self._data, header + 44, count)
        for tag, value in (("DT_VERNEED", address), ("DT_VERNEEDNUM", count)):
            struct.pack_into("<Q", self._data, next(iter(self.values(tag))) + 8, value)

    def bind_to_itself(self) -> None:
        """No other library can then supply its vtables, template instances or variables.

        The loader keeps one STB_GNU_UNIQUE symbol of a name in a process, whatever its scope. An executable's copy of
        a variable would be a second one, and linkers refuse to copy what is protected.
        """
        at, flags = next(iter((self.values("DT_FLAGS") or self.values("DT_DEBUG")).items()))
        struct.pack_into("<QQ", self._data, at, _DT_FLAGS, flags | _DF_SYMBOLIC)
        table = self.place(".dynsym").offset
        for number, (_, info, other, section), _ in self._symbols():
            binding, kind = divmod(info, 16)
            if binding == _STB_GNU_UNIQUE:
                self._data[table + number * _SYMBOL.size + 4] = _STB_WEAK * 16 + kind
            if section and kind == _STT_OBJECT:
                self._data[table + number * _SYMBOL.size + 5] = other | _STV_PROTECTED


def is_binary(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(4) == b"\x7fELF"


@contextmanager
def editing(file: Path) -> Iterator[Elf]:
    file.chmod(file.stat().st_mode | stat.S_IWUSR)
    with file.open("r+b") as stream, mmap.mmap(stream.fileno(), 0) as data:
        yield Elf(data)
