"""Turn the paths that a user gives into sets of binaries that belong together."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mlir_linkcheck import archives
from mlir_linkcheck.binary import is_binary
from mlir_linkcheck.report import InputError

_LIBRARY = re.compile(r"\.(so(\.\d+)*|dylib)$")
_LINKER_SCRIPT = re.compile(rb"\b(INPUT|GROUP)\s*\(")
# An installation's package cache, its other environments, and compilers' target systems.
_NOT_LOADED = re.compile(r"pkgs|envs|conda-bld|.*/sysroot")


@dataclass
class Scope:
    """Files that are checked together. Links keep their own names here."""

    root: Path | None  # None for loose binaries
    files: list[Path] = field(default_factory=list)
    # Whether it is an installation, in which only some of the libraries ever meet.
    prefix: bool = False
    # Whether packages that were not given may supply libraries.
    incomplete: bool = False
    # What to show in place of `root`, for an unpacked archive.
    label: str | None = None

    def show(self, path: Path) -> str:
        if self.root and self.label is not None and path.is_relative_to(self.root):
            return f"{self.label}{path.relative_to(self.root)}"
        return str(path)


def _broken_link(path: Path) -> str | None:
    try:
        path.stat()
    except FileNotFoundError:
        return f"dangling link to {os.readlink(path)}" if path.is_symlink() else "no such file or folder"
    except OSError as error:
        return error.strerror
    return None


def _walk(scope: Scope, folder: Path, problems: list[str]) -> Iterator[Path]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        problems.append(f"{scope.show(folder)}: {error.strerror}")
        return
    for entry in entries:
        path = Path(entry.path)
        if entry.is_dir(follow_symlinks=False):
            if not (scope.prefix and scope.root and _NOT_LOADED.fullmatch(str(path.relative_to(scope.root)))):
                yield from _walk(scope, path, problems)
            continue
        named_library = _LIBRARY.search(entry.name)
        try:
            if entry.is_symlink() and (fault := _broken_link(path)):
                if named_library and not (scope.incomplete and fault.startswith("dangling")):
                    problems.append(f"{scope.show(path)}: {fault}")
            elif not entry.is_file():
                continue
            elif is_binary(path):
                yield path
            elif named_library:
                with path.open("rb") as stream:
                    if not _LINKER_SCRIPT.search(stream.read(4096)):
                        problems.append(f"{scope.show(path)}: not an ELF or Mach-O file")
        except OSError as error:
            problems.append(f"{scope.show(path)}: {error.strerror}")


def gather(paths: Sequence[Path], scratch: Path, limit_mb: int, problems: list[str]) -> list[Scope]:
    """Whatever cannot be read is added to `problems`; the rest is still returned."""
    scopes, loose = [], Scope(None)
    unpackers = {
        archives.WHEEL: archives.Unpacker(scratch / "site-packages", limit_mb),
        archives.CONDA: archives.Unpacker(scratch / "prefix", limit_mb),
    }
    unpacked: dict[tuple[str, ...], list[str]] = {}
    for path in paths:
        kind = next((kind for kind in unpackers if path.name.endswith(kind)), None)
        if fault := _broken_link(path):
            problems.append(f"{path}: {fault}")
        elif path.is_dir():
            prefix = any((path / mark).exists() for mark in ("conda-meta", "pyvenv.cfg", "lib"))
            scopes.append(Scope(path.resolve(), prefix=prefix))
        elif not path.is_file():
            problems.append(f"{path}: not a regular file")
        elif kind:
            try:
                unpackers[kind].unpack(path)
                unpacked.setdefault(kind, []).append(path.name)
            except (InputError, OSError) as error:
                problems.append(f"{path}: {error}")
        else:
            loose.files.append(path.absolute())

    for kind, names in unpacked.items():
        label = f"{names[0]}!" if len(names) == 1 else ""
        unpacker = unpackers[kind]
        scopes.append(Scope(unpacker.folder, [], kind == archives.CONDA, unpacker.has_dependencies, label))
    for scope in scopes:
        if scope.root:
            scope.files = list(_walk(scope, scope.root, problems))
    return [*scopes, loose] if loose.files else scopes
