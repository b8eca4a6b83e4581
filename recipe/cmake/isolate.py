"""isolate.py VERSION COMMAND...: link an ELF library so that it and another LLVM cannot reach into each other.

The loader lets a global symbol with no version supply any library, and lets any global symbol supply a library that
asks for no version. A driver's libclang-cpp does both, with the vtables and inline code of its own LLVM. So COMMAND,
which links with lld, gets two scripts, written for the objects and archives that it names:

- a version script, which gives every symbol VERSION, and hides what any user of LLVM compiles for itself
- a dynamic list of the data that the process must share. Every other symbol binds within the library.
"""

import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

# As they are mangled: templates that are never instantiated explicitly, and a namespace of inline tables.
_HEADER_ONLY = re.compile(
    r"""_Z(?:T[VIS])?N?K?(?:
        St.*(?:4llvm|4mlir)
      | 4llvm(?:15SmallVectorImplI | 23SmallVectorTemplateBaseI | 8DenseMapI | 12DenseMapBaseI | 13SmallDenseMapI
              | 13format_objectI | 7AArch64\d
              | 6detail\d+(?:Pass|AnalysisPass|AnalysisResult)(?:Model|Concept)I | 6detail18UniqueFunctionBaseI
              | 7support6detail\d+\w+_format_adapterI)
    )""",
    re.VERBOSE,
)
_CLASS_TABLE = re.compile("_ZT[VTCIS]")
_IN_OBJECT = re.compile(r"^(\S+) *\|\w* *\| +(\w) +\| *(\w+)\|\w* *\| *\|(\S*)$", re.MULTILINE)
_IN_BITCODE = re.compile(r"\(LTO,(CODE|DATA|RODATA)\) (.*) (\S+)$", re.MULTILINE)


class Symbol(NamedTuple):
    name: str
    kind: Literal["code", "constant", "variable", "undefined"]
    weak: bool


def _listing(form: str, files: Sequence[Path]) -> str:
    command = ["llvm-nm", "--extern-only", "--no-sort", "--quiet", f"--format={form}", *files]
    return subprocess.check_output(command, text=True) if files else ""


def _is_bitcode(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(2) == b"BC"


def symbols(files: Sequence[Path]) -> Iterator[Symbol]:
    """llvm-nm tells constants from variables in one format for objects, and in another for bitcode."""
    bitcode = [file for file in files if _is_bitcode(file)]
    for kind, linkage, name in _IN_BITCODE.findall(_listing("darwin", bitcode)):
        yield Symbol(
            name, "code" if kind == "CODE" else "constant" if kind == "RODATA" else "variable", "weak" in linkage
        )
    objects = [file for file in files if file not in bitcode]
    for name, letter, kind, section in _IN_OBJECT.findall(_listing("sysv", objects)):
        constant = section.startswith((".rodata", ".data.rel.ro"))
        if section == "*UND*":
            yield Symbol(name, "undefined", weak=False)
        else:
            yield Symbol(name, "code" if kind == "FUNC" else "constant" if constant else "variable", letter in "VWu")


def _is_plain(scopes: str) -> bool:
    """Whether a mangled name is nothing but identifiers, each after its length. A template's has arguments too."""
    while length := re.match(r"\d+", scopes):
        scopes = scopes[length.end() + int(length[0]) :]
    return not scopes


def never_imported(found: Sequence[Symbol]) -> set[str]:
    """The weak symbols that every user compiles for itself.

    Other weak ones are imported: an `extern template`, and from GCC the vtable of a class with a key function and a
    `constexpr` member that a source file defines. Each of those is in one object only.
    """
    copies = Counter(symbol.name for symbol in found)
    linked = {symbol.name for symbol in found if not symbol.weak}
    members = "\n".join(name.replace("_ZNK", "_ZN", 1) for name in linked)

    def qualifies(symbol: Symbol) -> bool:
        name = symbol.name
        if _HEADER_ONLY.match(name):
            return True
        if symbol.kind != "constant" or "4mlir" in name or not name.startswith(("_ZN4llvm", "_ZZN4llvm", "_ZTVN4llvm")):
            return False
        no_key_function = name.startswith("_ZTV") and _is_plain(name[5:-1]) and f"_ZN{name[5:-1]}" not in members
        return copies[name] > 1 or name.startswith("_ZZ") or no_key_function

    return {symbol.name for symbol in set(found) if symbol.name not in linked and qualifies(symbol)}


def _entries(names: set[str]) -> str:
    return "".join(f'  "{name}";\n' for name in sorted(names))


def _inputs(command: Sequence[str]) -> Iterator[Path]:
    for argument in command:
        if argument.startswith("@"):
            yield from _inputs(shlex.split(Path(argument[1:]).read_text()))
        elif argument.endswith((".o", ".a")) and not argument.startswith("-"):
            yield Path(argument)


def link(version: str, *command: str) -> int:
    found = list(symbols(sorted(set(_inputs(command)))))
    if not any(symbol.kind == "code" for symbol in found):
        sys.exit("error: llvm-nm lists no function in the linker's inputs. Has its format changed?")
    hidden = never_imported(found)
    # A variable has state, and any address can be an identity, as a TypeID's is. An executable may hold the one copy of
    # such data, through a copy relocation. A second copy of a vtable does no harm.
    data = {symbol.name for symbol in found if symbol.kind in ("constant", "variable")}
    shared = {name for name in data - hidden if not _CLASS_TABLE.match(name)}
    with tempfile.TemporaryDirectory() as scratch:
        script, listed = Path(scratch, "symbols.map"), Path(scratch, "symbols.list")
        script.write_text(f"{version} {{\nglobal: *;\nlocal:\n{_entries(hidden)}}};\n")
        listed.write_text(f"{{\n{_entries(shared)}}};\n")
        # The loader keeps one STB_GNU_UNIQUE symbol of a name in a process, whatever its scope or version.
        options = f"--version-script={script}", "--undefined-version", f"--dynamic-list={listed}", "--no-gnu-unique"
        return subprocess.call([*command, *(part for option in options for part in ("-Xlinker", option))])


if __name__ == "__main__":
    sys.exit(link(*sys.argv[1:]))
