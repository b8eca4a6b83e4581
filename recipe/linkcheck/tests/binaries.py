"""Writes tiny ELF, Mach-O and PE files, so that the tests need no compiler. LIEF can edit such files, not create them.

The ELF files load and run, so Linux's loader can confirm a verdict. The others have only what the checker reads.
"""

import platform
import struct
import sys
from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path

import lief

HERE = {"arm64": "aarch64"}.get(platform.machine(), platform.machine())
OTHER = "aarch64" if HERE == "x86_64" else "x86_64"


@dataclass(frozen=True)
class Code:
    texts: tuple[str, ...] = ()
    exports: tuple[str, ...] = ()
    # Exports that an ELF file marks as it starts, wherever the loader has bound them. A second mark is a crash.
    once: tuple[str, ...] = ()
    # Exports that are STB_GNU_UNIQUE.
    unique: tuple[str, ...] = ()

    def __add__(self, other):
        return Code(*(ours + theirs for ours, theirs in zip(astuple(self), astuple(other), strict=True)))


NOTHING = Code()


class _Area(bytearray):
    """Bytes that will lie at the address `start`."""

    def __init__(self, start=0):
        super().__init__()
        self.start = start

    @property
    def end(self):
        return self.start + len(self)

    def add(self, data, align=8):
        """Returns the address of `data`."""
        self.extend(bytes(-self.end % align) + data)
        return self.end - len(data)

    def text(self, text):
        return self.add(_strings([text]), align=1)


def _strings(texts):
    return b"".join(text.encode() + b"\0" for text in texts)


def _table(layout, rows):
    return b"".join(struct.pack(f"<{layout}", *row) for row in rows)


def _write(output, data):
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(data)
    output.chmod(0o755)
    return output


def _x86_64(address, pointers, exits):
    code = _Area(address)
    for pointer in pointers:
        code += b"\x48\x8b\x05" + struct.pack("<i", pointer - code.end - 7)  # mov rax, [pointer]
        code += bytes.fromhex("0fba2800 7302 0f0b")  # bts dword [rax], 0; jnc next; ud2
    return code + bytes.fromhex("31ff b83c000000 0f05" if exits else "c3")  # exit(0), or ret


def _aarch64(address, pointers, exits):
    code = _Area(address)
    for pointer in pointers:
        code += struct.pack("<I", 0x58000000 | (pointer - code.end) << 3)  # ldr x0, pointer
        # ldr w1, [x0]; cbz w1, mark; brk 1; mark: mov w1, 1; str w1, [x0]
        code += bytes.fromhex("010040b9 41000034 200020d4 21008052 010000b9")
    return code + bytes.fromhex("000080d2 a80b80d2 010000d4" if exits else "c0035fd6")  # exit(0), or ret


# e_machine, the relocation that stores a symbol's address, and the code that marks `Code.once`.
_MACHINES = {"x86_64": (62, 1, _x86_64), "aarch64": (183, 257, _aarch64)}
# The writable segment follows the code in the file, and is a page of any size further on in memory.
_DATA_OFFSET, _GAP = 0x400, 0x10000
_SH, _DT = lief.ELF.Section.TYPE, lief.ELF.DynamicEntry.TAG


def _version_definitions(names, strings):
    table = b""
    for index, name in enumerate(names, 1):
        digest = 0
        for byte in name.encode():
            digest = (digest << 4) + byte
            digest = (digest ^ digest >> 24 & 0xF0) & 0x0FFFFFFF
        following = 28 * (index < len(names))
        table += struct.pack("<4H5I", 1, index == 1, index, 1, digest, 20, following, strings.text(name), 0)
    return table


def elf(
    output, code=NOTHING, needs=(), rpath=None, runpath=None, symbolic=False, version=None, machine=HERE, loader=None
):
    """A library, or with a `loader` a program, that needs the names of the files `needs` and nothing else."""
    number, relocation, assemble = _MACHINES[machine]
    text, data, strings, titles = _Area(0x180), _Area(_DATA_OFFSET + _GAP), _Area(), _Area()
    strings.text("")
    sections = [(titles.text(""), *[0] * 9)]

    def section(title, kind, content, area=data, link=0, info=0, entry=0):
        address = area.add(content)
        flags = 3 if area is data else 6
        place = address, address % _GAP, len(content)
        sections.append((titles.text(title), kind.value, flags, *place, link, info, 8, entry))
        return address

    # A word for each export, then a pointer to each that is marked.
    count = len(code.exports)
    words = section(".data", _SH.PROGBITS, bytes(8 * (count + len(code.once) + 1)))
    pointers = {words + 8 * index: name for index, name in enumerate(code.once, count)}
    start = section(".text", _SH.PROGBITS, assemble(text.end, pointers, exits=bool(loader)), text)
    section(".rodata", _SH.PROGBITS, _strings(["", *code.texts]), text)

    symbols = [(0,) * 6] + [
        (strings.text(name), 0xA1 if name in code.unique else 0x11, 0, 1, words + 8 * index, 8)
        for index, name in enumerate(code.exports)
    ]
    names = [(_DT.NEEDED, Path(file).name) for file in needs]
    names += [(_DT.SONAME, None if loader else output.name), (_DT.RPATH, rpath), (_DT.RUNPATH, runpath)]
    tags = [(tag, strings.text(str(name))) for tag, name in names if name is not None]
    versions = version and _version_definitions([output.name, version], strings)
    relocations = _table("QIIq", ((at, relocation, code.exports.index(name) + 1, 0) for at, name in pointers.items()))
    one_bucket = struct.pack(f"<{count + 4}I", 1, count + 1, count, 0, *range(count))
    dynstr, dynsym = len(sections), len(sections) + 1
    tags += [
        (_DT.STRTAB, section(".dynstr", _SH.STRTAB, strings)),
        (_DT.SYMTAB, section(".dynsym", _SH.DYNSYM, _table("IBBHQQ", symbols), link=dynstr, info=1, entry=24)),
        (_DT.HASH, section(".hash", _SH.HASH, one_bucket, link=dynsym, entry=4)),
        (_DT.STRSZ, len(strings)),
        (_DT.SYMENT, 24),
    ]
    if relocations:
        address = section(".rela.dyn", _SH.RELA, relocations, link=dynsym, entry=24)
        tags += [(_DT.RELA, address), (_DT.RELASZ, len(relocations)), (_DT.RELAENT, 24)]
    if versions:
        tags += [
            (_DT.VERSYM, section(".gnu.version", _SH.GNU_VERSYM, b"\0\0" + b"\2\0" * count, link=dynsym, entry=2)),
            (_DT.VERDEF, section(".gnu.version_d", _SH.GNU_VERDEF, versions, link=dynstr, info=2)),
            (_DT.VERDEFNUM, 2),
        ]
    tags += [(_DT.FLAGS, 2)] * symbolic + [(_DT.DEBUG_TAG, 0) if loader else (_DT.INIT, start), (_DT.NULL, 0)]
    dynamic = _table("qQ", ((tag.value, value) for tag, value in tags))

    kinds = lief.ELF.Segment.TYPE
    segments = []  # kind, permissions, address and size
    if loader:
        segments += [(kinds.PHDR, 4, 64, 5 * 56), (kinds.INTERP, 4, data.text(loader), len(_strings([loader])))]
    address = section(".dynamic", _SH.DYNAMIC, dynamic, link=dynstr, entry=16)
    segments += [(kinds.LOAD, 5, 0, text.end), (kinds.LOAD, 6, data.start, len(data))]
    segments += [(kinds.DYNAMIC, 6, address, len(dynamic))]
    if not loader:
        segments += [(kinds.GNU_STACK, 6, 0, 0)]
    rows = [
        (kind.value, mode, at % _GAP, at, at, size, size, _GAP if kind == kinds.LOAD else 1)
        for kind, mode, at, size in segments
    ]

    file = _Area()
    file.add(bytes(text.start) + text)
    assert file.add(data, align=_DATA_OFFSET) == _DATA_OFFSET, "too much code"
    sections.append((titles.text(".shstrtab"), _SH.STRTAB.value, 0, 0, file.add(titles), len(titles), 0, 0, 1, 0))
    places = start, 64, file.add(_table("IIQQQQIIQQ", sections))
    sizes = 64, 56, len(rows), 64, len(sections), len(sections) - 1
    header = struct.pack("<16sHHI3QI6H", b"\x7fELF\2\1\1\3", 3, number, 1, *places, 0, *sizes) + _table("II6Q", rows)
    return _write(output, header + file[len(header) :])


@cache
def _loader():
    return lief.parse(sys.executable).interpreter if sys.platform == "linux" else "/lib/ld-linux.so.2"


def program(output, code=NOTHING, needs=(), **options):
    """An ELF program that exits with 0 if the loader can start it."""
    return elf(output, code, [*needs, "libc.so.6"], loader=_loader(), **options)


_CPUS = {"arm64": (0x100000C, 0), "x86_64": (0x1000007, 3)}


def dylib(output, code=NOTHING, needs=(), rpath=None, arch="arm64"):
    """Each of `needs` is an install name, or a file that is sought beside this one."""
    kinds, page = lief.MachO.LoadCommand.TYPE, 0x400

    def command(kind, body):
        body += bytes(-len(body) % 8)
        return struct.pack("<II", kind.value, 8 + len(body)) + body

    def segment(name, start, size):
        return command(kinds.SEGMENT_64, struct.pack("<16s4Q4I", name, start, page, start, size, 5, 5, 0, 0))

    def library(kind, file):
        name = f"@loader_path/{file.name}" if isinstance(file, Path) else file
        return command(kind, struct.pack("<4I", 24, 0, 0, 0) + _strings([name]))

    # The trie of exports is a root with a leaf for each name.
    edges = [_strings([f"_{name}"]) for name in code.exports]
    leaves = 2 + sum(len(edge) + 1 for edge in edges)
    assert leaves + 4 * len(edges) < 128, "an offset must fit into one byte"
    trie = bytes([0, len(edges)]) + b"".join(edge + bytes([leaves + 4 * index]) for index, edge in enumerate(edges))
    trie += b"\2\0\1\0" * len(edges)
    tables, strings = _Area(page), _Area(1)
    tables.add(trie)
    symbols = tables.add(_table("IBBHQ", ((strings.add(edge, align=1), 3, 0, 0, 1) for edge in edges)))
    symtab = struct.pack("<4I", symbols, len(edges), tables.add(b"\0" + strings), strings.end)
    commands = [
        segment(b"__TEXT", 0, page),
        segment(b"__LINKEDIT", page, len(tables)),
        command(kinds.SYMTAB, symtab),
        command(kinds.DYLD_INFO_ONLY, struct.pack("<32xII", page, len(trie))),
        library(kinds.ID_DYLIB, output),
        *(library(kinds.LOAD_DYLIB, file) for file in needs),
    ]
    if rpath:
        commands.append(command(kinds.RPATH, struct.pack("<I", 12) + _strings([rpath])))
    header = struct.pack("<8I", 0xFEEDFACF, *_CPUS[arch], 6, len(commands), sum(map(len, commands)), 0x85, 0)
    return _write(output, b"".join([header, *commands, _strings(code.texts)]).ljust(page, b"\0") + tables)


def universal(arm64, x86_64):
    """The bytes of a universal Mach-O file with these two slices."""
    header, body = struct.pack(">II", 0xCAFEBABE, 2), b""
    for cpu, data in zip(_CPUS.values(), (arm64, x86_64), strict=True):
        header += struct.pack(">5I", *cpu, 4096 + len(body), len(data), 12)
        body += data + bytes(-len(data) % 4096)
    return header.ljust(4096, b"\0") + body


def dll(output, code=NOTHING, needs=()):
    """A Windows library that imports one function, by its ordinal, from each of the files `needs`."""
    data, block = _Area(0x1000), 0x200
    data.add(_strings(["", *code.texts]))
    thunks, names = struct.pack("<QQ", 1 << 63 | 1, 0), sorted(code.exports)
    rows = [(data.add(thunks), 0, 0, data.text(Path(file).name), data.add(thunks)) for file in needs]
    imports = data.add(_table("5I", [*rows, (0,) * 5])), 20 * (len(rows) + 1)
    tables = (
        data.add(_table("I", [(data.start,)] * len(names))),
        data.add(_table("I", [(data.text(name),) for name in names])),
        data.add(_table("H", [(index,) for index in range(len(names))])),
    )
    exports = data.add(struct.pack("<12x7I", data.text(output.name), 1, len(names), len(names), *tables)), 40
    data.add(b"", align=block)
    headers = [
        struct.pack("<60sI", b"MZ", 64),
        struct.pack("<4sHH12xHH", b"PE", 0x8664, 1, 240, 0x2022),
        struct.pack("<H22xQII16xII4xH38xI", 0x20B, 0x180000000, 0x1000, block, 0x2000, block, 2, 16),
        struct.pack("<4I112x", *exports, *imports),
        struct.pack("<8s4I12xI", b".rdata", len(data), data.start, len(data), block, 0x40000040),
    ]
    return _write(output, b"".join(headers).ljust(block, b"\0") + data)
