"""The findings about libraries that are missing, or sought outside the prefix."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from mlir_linkcheck.binary import Binary
from mlir_linkcheck.copies import shown
from mlir_linkcheck.inputs import Scope
from mlir_linkcheck.loader import expand
from mlir_linkcheck.processes import Processes, python_package
from mlir_linkcheck.report import Finding


def _optional(scope: Scope, processes: Processes, file: Binary) -> bool:
    """Whether `file` is in an installed Python package and has nothing to do with LLVM.

    Such packages ship plug-ins for libraries that may never be installed.
    """
    closure = processes.closures[file]
    related = any(loaded.holds for loaded in closure.chains) or any(
        word in name.lower() for _, name in closure.missing for word in ("llvm", "mlir")
    )
    return scope.prefix and python_package(file.path) is not None and not related


def _missing(scope: Scope, processes: Processes) -> Iterator[Finding]:
    # A library may rely on the run paths of the files that load it, so it is judged through them.
    closures = processes.closures
    needed = {file for root, closure in closures.items() for file in closure.chains if file is not root}
    tops = [root for root in closures if root not in needed]
    covered = processes.loaded_by(tops)
    seen = set()
    for root in (*tops, *(root for root in closures if root not in covered)):
        for chain, name in closures[root].missing:
            if (chain[-1], name) in seen:
                continue
            seen.add((chain[-1], name))
            severity: Literal["error", "note"] = "error"
            fix = "ship the library or depend on its package, and add a relative run path that leads to it"
            if scope.incomplete:
                severity, fix = "note", "none, if a dependency has it: give that package too, or check an environment"
            elif _optional(scope, processes, root):
                severity = "note"
            yield Finding(severity, "missing-library", f"{name} is needed but not found", shown(scope, chain), fix)


def _escaping(scope: Scope, processes: Processes, root: Path) -> Iterator[Finding]:
    for file in processes.closures:
        if not file.path.is_relative_to(root):
            continue
        folders = {entry: expand(entry, file, file) for entry in (*file.rpath, *file.runpath)}
        outside = [
            entry
            for entry, folder in folders.items()
            if not (os.path.isabs(folder) and Path(os.path.realpath(folder)).is_relative_to(root))
        ]
        if outside:
            yield Finding(
                "note" if _optional(scope, processes, file) else "error",
                "run-path-leaves-prefix",
                f"the run path {', '.join(map(repr, outside))} leaves the prefix",
                shown(scope, (file,)),
                "remove it, or make it relative to $ORIGIN (@loader_path) and keep it inside",
            )


def findings(scope: Scope, processes: Processes) -> Iterator[Finding]:
    yield from _missing(scope, processes)
    if scope.root:
        yield from _escaping(scope, processes, scope.root)
