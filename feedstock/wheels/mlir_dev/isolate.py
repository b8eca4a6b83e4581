"""Point the binaries of an unpacked wheel at the wheels' libraries, and shut out every other LLVM and MLIR."""

import os
import re
import struct
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from elftools.common.exceptions import ELFError

from . import Unfit, elf, names

# The versions of libstdc++ that manylinux_2_28 lacks.
_NEWER = re.compile(r"GLIBCXX_3\.4\.(2[5-9]|[3-9]\d)|CXXABI_1\.3\.(1[2-9]|[2-9]\d)")
# What a libstdc++ of that age has under an older version.
_RENEWED = {"_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE"}
_SUPPLIED = set(re.findall(r'SUPPLIES\("(\w+)"\)', Path(__file__).with_name("cxx_support.c").read_text())) | _RENEWED


def run(*command: str | Path, **variables: str) -> None:
    """Finds patchelf beside this Python too, since its environment need not be active."""
    path = os.pathsep.join((os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath)))
    done = subprocess.run(command, env={**os.environ, "PATH": path, **variables}, capture_output=True, check=False)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        raise Unfit(said.splitlines()[-1] if "Traceback" in said else said[-2000:])


@dataclass
class Tree:
    """A folder that will be installed as site-packages."""

    root: Path
    needed: set[str] = field(default_factory=set)
    """The libraries of our wheels that its binaries link."""
    outside: list[str] = field(default_factory=list)
    """The folders of the build machine that were on their run paths."""

    def isolate(self) -> None:
        binaries = [file for file in sorted(self.root.rglob("*")) if file.is_file() and elf.is_binary(file)]
        for file in binaries:
            try:
                self._fit(file, binaries)
            except Unfit as error:
                raise Unfit(f"{file.relative_to(self.root)}: {error}") from None
            except (ELFError, ValueError, IndexError, struct.error):
                raise Unfit(f"{file.relative_to(self.root)} is a damaged ELF file") from None

    def _run_path(self, file: Path, old: Sequence[str], needed: Sequence[str], binaries: Sequence[Path]) -> str:
        """Where each needed library is, and the file's own entries that may lead to a library once it is installed."""
        folders = []
        for entry in filter(None, ":".join(old).replace("${ORIGIN}", "$ORIGIN").split(":")):
            folder = Path(os.path.normpath(entry.replace("$ORIGIN", str(file.parent))))
            if not entry.startswith("$ORIGIN"):
                self.outside.append(entry)
            elif self.root in folder.parents:
                package = self.root / folder.relative_to(self.root).parts[0]
                folders += [folder] if any(folder.glob("*.so*")) or not package.exists() else []
        for name in needed:
            copies = [other.parent for other in binaries if other.name == name]
            if names.owner(name) and not copies:
                copies = [self.root / "mlir" / ("_mlir_libs" if names.FORWARDER.fullmatch(name) else "lib")]
            if copies and not set(copies) & set(folders):
                folders.append(min(copies, key=lambda copy: len(os.path.relpath(copy, file.parent))))
        entries = (f"$ORIGIN/{os.path.relpath(folder, file.parent)}".removesuffix("/.") for folder in folders)
        return ":".join(dict.fromkeys(entries))

    def _fit(self, file: Path, binaries: Sequence[Path]) -> None:
        with elf.editing(file) as binary:
            if not binary.dynamic:
                return
            binary.rename()
            needed, old = binary.strings("DT_NEEDED"), binary.strings("DT_RPATH", "DT_RUNPATH")
            ours = any(map(names.owner, [file.name, *needed]))
            linked = ours or any(other.name in needed for other in binaries)
            if binary.executable and linked and (copied := binary.copied_variables()):
                raise Unfit(f"it has its own copy of {copied[0]}. Compile it with -fPIC, and not with -fPIE.")
            bind, has_flags = ours and not binary.executable, bool(binary.values("DT_FLAGS"))
            needs = [
                need
                for need in binary.needs()
                if not (_NEWER.fullmatch(binary.string(need.name)) and binary.imports(need) <= _SUPPLIED)
            ]
            crowded = len(binary.table(needs)) > binary.place(".gnu.version_r").size
            strings = binary.place(".dynstr")
        supported = any(names.CORE.fullmatch(name) or name in (names.CXX_SUPPORT, names.ZSTD) for name in needed)
        # To add a name, patchelf moves all the strings. Their old place is then free for a longer table.
        if crowded or ("libstdc++.so.6" in needed and not supported and file.name != names.CXX_SUPPORT):
            run("patchelf", "--add-needed", names.CXX_SUPPORT, file)
            needed.append(names.CXX_SUPPORT)
        if bind and not has_flags:
            run("patchelf", "--add-debug-tag", file)  # an entry to hold the flags
        if [path := self._run_path(file, old, needed, binaries)] != (old or [""]):
            run("patchelf", *(("--force-rpath", "--set-rpath", path) if path else ("--remove-rpath",)), file)
        with elf.editing(file) as binary:
            if needs:
                binary.set_needs(needs, strings if crowded else binary.place(".gnu.version_r"))
            if bind:
                binary.bind_to_itself()
        self.needed.update(filter(names.owner, needed))
