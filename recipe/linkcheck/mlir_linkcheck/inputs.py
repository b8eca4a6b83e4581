"""Turn the paths that a user gives into sets of binaries that belong together."""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from mlir_linkcheck import archives, folders
from mlir_linkcheck.report import Finding, InputError, Report
from mlir_linkcheck.scope import Scope


class Inputs:
    """Whatever cannot be read is added to the report; the rest is still checked."""

    def __init__(self, scratch: Path, limit_mb: int, report: Report) -> None:
        self._scratch = scratch
        self._limit_mb = limit_mb
        self._report = report
        self._seen: set[str] = set()

    def _is_new(self, path: Path) -> bool:
        new = (real := os.path.realpath(path)) not in self._seen
        self._seen.add(real)
        return new

    def _unpacked(self, files: list[Path], name: str | None = None) -> Iterator[Scope]:
        """`files` are of one kind. Their scope's files are gone once the next scope is asked for."""
        unpacker = archives.Unpacker(self._scratch / "prefix", self._limit_mb, files)
        whole = []
        for file in files:
            try:
                unpacker.unpack(file)
                whole.append(file)
            except InputError as error:
                self._report.unreadable.append(f"{file}: {error}")
        if whole:
            kind = archives.kind_of(files[0])
            scope = Scope(
                unpacker.folder,
                prefix=kind == "conda",
                archive=kind,
                incomplete=unpacker.lacks_dependencies,
                label=f"{name or whole[0].name}!" if len(whole) == 1 else "",
                bases=(unpacker.site_packages, unpacker.folder) if kind == "wheel" else (unpacker.folder,),
            )
            contents = folders.walk(scope, unpacker.folder)
            self._report.unreadable += contents.problems
            if not contents.binaries and not contents.problems:
                shown = [[str(file)] for file in whole]
                self._report.findings.append(Finding("note", "no-binaries", "holds no binaries", shown, "none needed"))
            scope.files = contents.binaries
            yield scope
        shutil.rmtree(unpacker.folder)
        for file in whole:
            if file in unpacker.overwritten:
                yield from self._unpacked([file], str(file))

    def _folder(self, given: Path) -> Iterator[Scope]:
        queue = [given]
        for folder in filter(self._is_new, queue):
            root = folder.resolve()
            scope = Scope(root, prefix=folders.is_environment(root) or os.path.exists(root / "lib"))
            contents = folders.walk(scope, root)
            self._report.unreadable += contents.problems
            if contents.other_archives:
                message = "only wheels and conda packages are unpacked, so these were not read"
                shown = [[str(file)] for file in contents.other_archives]
                self._report.findings.append(Finding("warning", "not-read", message, shown, "unpack and check them"))
            for link in contents.dangling:
                message, fix = f"a link leads to {os.readlink(link)}, which is not found", "none, unless you use it"
                self._report.findings.append(Finding("note", "missing-library", message, [[str(link)]], fix))
            if folder is given and not (
                contents.binaries or contents.archives or contents.environments or contents.problems
            ):
                self._report.unreadable.append(f"{folder}: holds no binary, wheel or conda package")
            scope.files = contents.binaries
            yield scope
            # A channel or a wheelhouse holds alternatives, which are never installed together.
            for file in {os.path.realpath(file): file for file in contents.archives}.values():
                yield from self._unpacked([file], str(file))
            queue += contents.environments

    def scopes(self, names: Sequence[str]) -> Iterator[Scope]:
        problems, loose = self._report.unreadable, Scope(None)
        together: dict[archives.Kind, list[Path]] = {}
        if not names:
            problems.append("no path was given")
        for name in names:
            path = Path(name)
            if not name:
                problems.append("an empty argument is not a path; '.' is the working folder")
            elif fault := folders.fault_of(path):
                problems.append(f"{path}: {fault}")
            elif path.is_dir():
                yield from self._folder(path)
            elif not path.is_file():
                problems.append(f"{path}: not a regular file")
            elif not (kind := archives.kind_of(path)):
                loose.files.append(path.absolute())
            elif self._is_new(path):
                together.setdefault(kind, []).append(path)
        for files in together.values():
            yield from self._unpacked(files)
        if loose.files:
            yield loose
