"""Follow needed libraries as ld.so, dyld and Windows would, without LD_LIBRARY_PATH or PATH."""

import os
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from mlir_linkcheck import formats, system
from mlir_linkcheck.binary import Binary, Chain
from mlir_linkcheck.report import InputError
from mlir_linkcheck.scope import Scope

_TOKEN = re.compile(r"\$(ORIGIN|LIB|PLATFORM)\b|\$\{(ORIGIN|LIB|PLATFORM)\}")
_MACHO_TOKEN = re.compile(r"^@(loader|executable)_path")
RunPath = tuple[Binary, str]  # a file, and one of its entries


class _Candidate(NamedTuple):
    path: str
    through: RunPath | None = None


def origin_of(file: Binary, name: str | Path) -> Path:
    """$ORIGIN of a file that is opened as `name`. Only an ELF library keeps the folder of a link to it."""
    return Path(name if file.format == "elf" and not file.executable else os.path.realpath(name)).parent


@dataclass
class Closure:
    """All that loading one file loads, in the loader's order."""

    chains: dict[Binary, Chain] = field(default_factory=dict)
    missing: list[tuple[Chain, str]] = field(default_factory=list)
    origins: dict[Binary, Path] = field(default_factory=dict)
    # Each run path that led to a library outside the scope, and that library.
    strays: dict[RunPath, Binary] = field(default_factory=dict)

    def expand(self, entry: str, owner: Binary, program: Binary) -> list[str]:
        """What `entry`, a run path or a needed name of `owner`, may stand for."""
        if owner.format != "elf":
            return [_MACHO_TOKEN.sub(lambda at: str(self.origins[owner if at[1] == "loader" else program]), entry)]
        processor = system.processor(owner)

        def expanded(lib: str) -> str:
            values = {"ORIGIN": str(self.origins[owner]), "LIB": lib, "PLATFORM": processor}
            return _TOKEN.sub(lambda token: values[token[1] or token[2]], entry)

        return list(dict.fromkeys(map(expanded, system.lib_values(processor))))


class Loader:
    def __init__(self, scope: Scope, problems: list[str]) -> None:
        self._scope = scope
        self._problems = problems
        self._by_inode: dict[tuple[int, int], Binary | None] = {}
        self._by_name: dict[str, Binary | None] = {}
        self._by_windows_name: dict[str, list[Path]] = {}
        for path in scope.files:
            self._by_windows_name.setdefault(path.name.lower(), []).append(path)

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
                self._by_inode[inode] = formats.read(path)
                if self._by_inode[inode] is None and self._scope.root is None:
                    raise InputError("not a program or a shared library")
            except (InputError, OSError) as error:
                self._by_inode[inode] = None
                self._problems.append(f"{self._scope.show(path)}: {getattr(error, 'strerror', error)}")
        return self._by_inode[inode]

    def _candidates(self, name: str, chain: Chain, closure: Closure) -> Iterator[_Candidate]:
        user, program = chain[-1], chain[0]
        if user.format == "pe":
            # Programs add folders to the search as they run, so any library of that name in the scope may serve.
            beside = (path for path in closure.origins[user].glob("*") if path.name.lower() == name.lower())
            yield from (_Candidate(str(path)) for path in (*beside, *self._by_windows_name.get(name.lower(), ())))
        elif not name.startswith("@rpath/") and ("/" in name or user.format == "macho"):
            yield from map(_Candidate, closure.expand(name, user, program))
        else:
            inherited = [(owner, entry) for owner in reversed(chain) for entry in owner.rpath]
            for owner, entry in inherited if user.runpath is None else [(user, entry) for entry in user.runpath]:
                for folder in closure.expand(entry, owner, program):
                    yield _Candidate(os.path.join(folder, name.removeprefix("@rpath/")), (owner, entry))
            if user.format == "elf":
                yield from (_Candidate(os.path.join(folder, name)) for folder in system.folders())

    def _is_stray(self, candidate: _Candidate) -> bool:
        folder = os.path.dirname(candidate.path)
        return candidate.through is not None and not (self._scope.contains(folder) or system.is_folder(folder))

    def _find(self, user: Binary, candidates: list[_Candidate], closure: Closure) -> Binary | None:
        if self._scope.archive:
            # It will be installed on another machine, so what this one has is sought only to name a stray run path.
            inside = [found for found in candidates if self._scope.contains(os.path.dirname(found.path))]
            candidates = [*inside, *filter(self._is_stray, candidates)]
        for candidate in candidates:
            # A relative path would depend on the folder that the program starts in.
            if os.path.isabs(candidate.path) and (library := self.read(candidate.path)) and library.fits(user):
                closure.origins.setdefault(library, origin_of(library, candidate.path))
                if candidate.through and self._is_stray(candidate):
                    closure.strays.setdefault(candidate.through, library)
                return library
        return None

    def closure(self, root: Binary, name: Path, host: Binary | None = None) -> Closure:
        """`root` is opened as `name`, perhaps by the program `host`, which lends it its run paths and libraries."""
        lead = (host,) if host and host is not root else ()
        found = Closure({root: (root,)}, origins={file: file.path.parent for file in lead})
        found.origins[root] = origin_of(root, name)
        sought = {root.soname}
        queue = deque([root])
        while queue:
            chain = found.chains[user := queue.popleft()]
            for needed in user.needed:
                if needed in sought:
                    continue
                if not (_TOKEN.search(needed) or _MACHO_TOKEN.match(needed)):
                    sought.add(needed)
                candidates = list(self._candidates(needed, lead + chain, found))
                if library := self._find(user, candidates, found):
                    if library not in found.chains:
                        found.chains[library] = (*chain, library)
                        sought.add(library.soname if library.format == "elf" else None)
                        queue.append(library)
                elif not system.supplies(needed, user, [candidate.path for candidate in candidates]) and not any(
                    needed in program.needed for program in lead
                ):
                    found.missing.append((chain, needed))
        return found
