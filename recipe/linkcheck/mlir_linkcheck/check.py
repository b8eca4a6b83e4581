"""The two checks: of files, and of imports."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from mlir_linkcheck import archives, copies, inputs, missing, run_paths, trace
from mlir_linkcheck.binary import Binary
from mlir_linkcheck.components import COMPONENTS
from mlir_linkcheck.formats import DamagedSymbols
from mlir_linkcheck.interruptions import scratch_folder
from mlir_linkcheck.loader import Closure, Loader
from mlir_linkcheck.processes import Processes
from mlir_linkcheck.report import Finding, Report
from mlir_linkcheck.scope import Scope, python_package


def _list_copies(report: Report, scope: Scope, files: Iterable[Binary]) -> None:
    for file in files:
        for component in COMPONENTS:
            if component in file.holds:
                report.copies.setdefault(component.key, []).append(scope.show(file.path))


@contextmanager
def _noting_damage(report: Report, scope: Scope) -> Iterator[None]:
    """Symbols are read late, so damage to them shows only in the middle of a check."""
    try:
        yield
    except DamagedSymbols as error:
        report.unreadable.append(f"{scope.show(error.path)}: {error}")


def _check_scope(report: Report, scope: Scope) -> None:
    loader = Loader(scope, report.unreadable)
    with _noting_damage(report, scope):
        processes = Processes.of(scope, loader)
        report.binaries += len(processes.closures)
        _list_copies(report, scope, processes.loaded_by(list(processes.closures)))
        for check in (copies, missing, run_paths):
            report.findings += check.findings(scope, processes)


def check_paths(paths: Iterable[str | os.PathLike[str]], max_unpacked_mb: int = archives.DEFAULT_LIMIT_MB) -> Report:
    """Check prefixes, folders, wheels, conda packages and binaries, without running them."""
    report = Report()
    with scratch_folder() as scratch:
        for scope in inputs.Inputs(scratch, max_unpacked_mb, report).scopes([os.fspath(path) for path in paths]):
            _check_scope(report, scope)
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
    with _noting_damage(report, scope):
        for found in copies.findings(scope, processes):
            report.findings.append(replace(found, chains=real_chains(found.files)))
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
