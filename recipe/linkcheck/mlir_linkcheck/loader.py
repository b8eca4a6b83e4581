"""Follow needed libraries as ld.so and dyld would, without LD_LIBRARY_PATH."""

import glob
import os
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from mlir_linkcheck import binary
from mlir_linkcheck.binary import Binary
from mlir_linkcheck.inputs import Scope
from mlir_linkcheck.report import InputError

Chain = tuple[Binary, ...]

# What every system has, though the machine that runs the check may be of another kind.
_SYSTEM = re.compile(
    r"(ld-linux.*|ld64|ld-musl.*|libc\.musl.*|lib(c|m|dl|rt|pthread|util|resolv|anl|nsl|mvec|gcc_s|stdc\+\+|z))"
    r"\.so\.\d+|/usr/lib/lib[^/]*\.dylib|/usr/lib/(swift|system)/.*|/System/.*"
)
_ORIGIN = re.compile(r"\$ORIGIN\b|\$\{ORIGIN\}|^@loader_path")


@cache
def _system_folders(config: str = "/etc/ld.so.conf") -> tuple[str, ...]:
    folders: list[str] = []
    if os.path.isfile(config):
        for row in Path(config).read_text(errors="replace").splitlines():
            line = row.partition("#")[0].strip()
            if line.startswith("include "):
                for name in sorted(glob.glob(os.path.join(os.path.dirname(config), line[8:].strip()))):
                    folders += _system_folders(name)
            elif line.startswith("/"):
                folders.append(line)
    return tuple(dict.fromkeys([*folders, "/lib64", "/usr/lib64", "/lib", "/usr/lib"]))


def expand(entry: str, owner: Binary, program: Binary) -> str:
    entry = _ORIGIN.sub(lambda _: str(owner.path.parent), entry)
    return entry.replace("@executable_path", str(program.path.parent))


@dataclass
class Closure:
    """All that loading one file loads."""

    chains: dict[Binary, Chain] = field(default_factory=dict)
    missing: list[tuple[Chain, str]] = field(default_factory=list)


class Loader:
    def __init__(self, scope: Scope, problems: list[str]) -> None:
        self._scope = scope
        self._problems = problems
        self._by_inode: dict[tuple[int, int], Binary | None] = {}
        self._by_name: dict[str, Binary | None] = {}

    def read(self, name: str | Path) -> Binary | None:
        """One object per file, however many links lead to it."""
        name = str(name)
        if name not in self._by_name:
            self._by_name[name] = self._read(name) if os.path.isfile(name) else None
        return self._by_name[name]

    def _read(self, name: str) -> Binary | None:
        path, status = Path(os.path.realpath(name)), os.stat(name)
        inode = status.st_dev, status.st_ino
        if inode not in self._by_inode:
            try:
                self._by_inode[inode] = binary.read(path)
            except (InputError, OSError) as error:
                self._by_inode[inode] = None
                self._problems.append(f"{self._scope.show(path)}: {getattr(error, 'strerror', error)}")
        return self._by_inode[inode]

    def _candidates(self, name: str, chain: Chain) -> Iterator[str]:
        user, program = chain[-1], chain[0]
        inherited = [expand(entry, owner, program) for owner in reversed(chain) for entry in owner.rpath]
        if name.startswith("@rpath/"):
            yield from (os.path.join(folder, name[7:]) for folder in inherited)
        elif "/" in name or user.macho:
            yield expand(name, user, program)
        else:
            folders = [expand(entry, user, program) for entry in user.runpath] or inherited
            yield from (os.path.join(folder, name) for folder in (*folders, *_system_folders()))

    def closure(self, root: Binary, host: Binary | None = None) -> Closure:
        """`host` is the program that opens `root`, and lends it its run paths."""
        lead = (host,) if host and host is not root else ()
        found = Closure({root: (root,)})
        loaded: dict[str | None, Binary | None] = {root.soname: root}
        queue = deque([root])
        while queue:
            chain = found.chains[queue.popleft()]
            for name in chain[-1].needed:
                if name in loaded:
                    continue
                # A relative path would depend on the folder that the program starts in.
                files = (self.read(path) for path in self._candidates(name, lead + chain) if os.path.isabs(path))
                library = next((file for file in files if file and file.machine == root.machine), None)
                if not name.startswith("@loader_path"):
                    loaded[name] = library
                if library is None:
                    if not _SYSTEM.fullmatch(name):
                        found.missing.append((chain, name))
                elif library not in found.chains:
                    found.chains[library] = (*chain, library)
                    queue.append(library)
        return found
