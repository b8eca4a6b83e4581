"""The two checks: of files, and of imports."""

import os
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from mlir_linkcheck import archives, closedness, copies, inputs, trace
from mlir_linkcheck.binary import Binary
from mlir_linkcheck.components import COMPONENTS
from mlir_linkcheck.inputs import Scope
from mlir_linkcheck.loader import Closure, Loader
from mlir_linkcheck.processes import Processes, python_package
from mlir_linkcheck.report import Finding, Report


def _list_copies(report: Report, scope: Scope, files: Iterable[Binary]) -> None:
    for file in files:
        for component in COMPONENTS:
            if component in file.holds:
                report.copies.setdefault(component.key, []).append(scope.show(file.path))


def check_paths(paths: Iterable[str | os.PathLike[str]], max_unpacked_mb: int = archives.DEFAULT_LIMIT_MB) -> Report:
    """Check prefixes, folders, wheels, conda packages and binaries, without running them."""
    report = Report()
    with tempfile.TemporaryDirectory() as scratch:
        for scope in inputs.gather([*map(Path, paths)], Path(scratch).resolve(), max_unpacked_mb, report.unreadable):
            processes = Processes.of(scope, Loader(scope, report.unreadable))
            report.binaries += len(processes.closures)
            report.findings += [*copies.findings(scope, processes), *closedness.findings(scope, processes)]
            _list_copies(report, scope, processes.loaded_by(list(processes.closures)))
    report.unreadable = list(dict.fromkeys(report.unreadable))
    return report


def check_imports(modules: Sequence[str], python: str = sys.executable) -> Report:
    """Import `modules` in a child process, in order, and check what it mapped. May raise InputError."""
    observed, report, scope = trace.run(modules, python), Report(), Scope(None)
    loader = Loader(scope, report.unreadable)
    mapped = {path: file for path in observed.loaders if (file := loader.read(path))}
    # The names that the loader really resolved stand in for a search.
    by_name = {name: file for path, file in mapped.items() for name in (file.soname, path.name)}
    processes = Processes({}, {})
    for path, file in mapped.items():
        closure, queue = Closure({file: (file,)}), [file]
        for user in queue:
            for needed in (by_name.get(name) or by_name.get(name.rpartition("/")[2]) for name in user.needed):
                if needed and needed not in closure.chains:
                    closure.chains[needed] = (*closure.chains[user], needed)
                    queue.append(needed)
        processes.closures[file] = closure
        owner = next((package for step in observed.chain(path) if (package := python_package(step))), str(path))
        processes.bundles.setdefault(owner, []).append(file)

    def real_chains(files: Iterable[str]) -> list[list[str]]:
        return [[str(step) for step in observed.chain(Path(file))] for file in files]

    report.binaries = len(mapped)
    _list_copies(report, scope, mapped.values())
    report.findings = [replace(found, chains=real_chains(found.files)) for found in copies.findings(scope, processes)]
    if observed.status:
        suspects = dict.fromkeys(file for files in report.copies.values() if len(files) > 1 for file in files)
        how = f"signal {-observed.status}" if observed.status < 0 else f"exit status {observed.status}"
        report.findings.append(
            Finding(
                "error",
                "import-failed",
                f"the import ended with {how}: {observed.last_words}",
                real_chains(suspects),
                "these files hold copies of the same code: make them share one library, or use separate processes"
                if suspects
                else "no second copy was mapped, so follow the message above",
            )
        )
    return report
