"""Find the binaries, archives and environments in a folder."""

import os
import re
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

from mlir_linkcheck import archives, formats
from mlir_linkcheck.relevance import of_llvm
from mlir_linkcheck.scope import Scope, package_folder, python_package

_LIBRARY = re.compile(r"\.(so(\.\d+)*|dylib|dll|pyd)$", re.IGNORECASE)
_WINDOWS = (".dll", ".pyd")
_OTHER_ARCHIVE = re.compile(r"\.(zip|egg|tar|tgz|tar\.(gz|xz|zst)|deb|rpm|7z)$", re.IGNORECASE)
_LINKER_SCRIPT = re.compile(rb"\b(INPUT|GROUP)\s*\(")
# What a conda installation keeps beside its own environment.
_CONDA_STORES = ("pkgs", "envs", "conda-bld")


def is_environment(folder: Path) -> bool:
    return any(os.path.exists(folder / mark) for mark in ("conda-meta", "pyvenv.cfg"))


def fault_of(path: Path) -> str | None:
    """Why `path` leads nowhere."""
    try:
        path.stat()
    except FileNotFoundError:
        return f"dangling link to {os.readlink(path)}" if path.is_symlink() else "no such file or folder"
    except OSError as error:
        return error.strerror
    return None


@dataclass
class Contents:
    binaries: list[Path] = field(default_factory=list)
    # These two are checked by themselves.
    archives: list[Path] = field(default_factory=list)
    environments: list[Path] = field(default_factory=list)
    other_archives: list[Path] = field(default_factory=list)
    # Links to absent libraries that have nothing to do with LLVM.
    dangling: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class _Walk:
    def __init__(self, scope: Scope, root: Path) -> None:
        self.found = Contents()
        self._scope, self._root = scope, root
        self._environment = is_environment(root)
        self._stores = [root / name for name in _CONDA_STORES] if os.path.exists(root / "conda-meta") else []
        # pip and setuptools carry launchers for Windows to every system.
        self._unix = self._environment and os.path.isdir(root / "bin") and not os.path.isdir(root / "Library")

    def _complain(self, path: Path, problem: str | None) -> None:
        self.found.problems.append(f"{self._scope.show(path)}: {problem}")

    def _file(self, path: Path) -> None:
        if format_ := formats.format_of(path):
            if not (self._unix and format_ == "pe"):
                self.found.binaries.append(path)
        elif _LIBRARY.search(path.name):
            with path.open("rb") as stream:
                script = _LINKER_SCRIPT.search(stream.read(4096))
            if not script and not (self._unix and path.suffix.lower() in _WINDOWS):
                self._complain(path, formats.UNKNOWN)
        elif self._environment or self._scope.archive or package_folder(path):
            return  # an archive that was installed is some package's data
        elif archives.kind_of(path):
            self.found.archives.append(path)
        elif _OTHER_ARCHIVE.search(path.name):
            self.found.other_archives.append(path)

    def _broken_link(self, path: Path, fault: str) -> None:
        library, dangling = _LIBRARY.search(path.name), fault.startswith("dangling")
        if dangling and self._scope.incomplete:
            return
        if dangling and library and self._scope.installed and not (of_llvm(path) or of_llvm(os.path.realpath(path))):
            self.found.dangling.append(path)
        elif library or archives.kind_of(path) or package_folder(path) == path:
            self._complain(path, fault)

    def _enters(self, folder: Path, link: bool) -> bool:
        if folder in self._stores or (self._scope.prefix and folder.name == "sysroot"):  # a compiler's target system
            return False
        if link and self._root.is_relative_to(os.path.realpath(folder)) and package_folder(folder) != folder:
            return False  # a way back up, perhaps to the whole disk
        if self._scope.archive:
            return not link or self._scope.contains(folder)
        if is_environment(folder):
            self.found.environments.append(folder)
            return False
        return True

    def run(self) -> Contents:
        # Links wait until last, so that a folder is known by its own name if it has one here.
        folders, links = [self._root], deque[Path]()
        seen = set()
        while folders or links:
            folder = folders.pop() if folders else links.popleft()
            try:
                status = folder.stat()
                # A link can make a known folder into a Python package.
                if (key := (status.st_dev, status.st_ino, python_package(folder))) in seen:
                    continue
                seen.add(key)
                entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
            except OSError as error:
                self._complain(folder, error.strerror)
                continue
            below: list[Path] = []
            for entry in entries:
                path, link = Path(entry.path), entry.is_symlink()
                try:
                    if link and (fault := fault_of(path)):
                        self._broken_link(path, fault)
                    elif entry.is_file():
                        self._file(path)
                    elif entry.is_dir() and self._enters(path, link):
                        (links if link else below).append(path)
                except OSError as error:
                    self._complain(path, error.strerror)
            folders += reversed(below)
        return self.found


def walk(scope: Scope, root: Path) -> Contents:
    return _Walk(scope, root).run()
