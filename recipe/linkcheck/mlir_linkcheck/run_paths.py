"""The findings about run paths that leave the folder or archive."""

from collections.abc import Iterator

from mlir_linkcheck import system
from mlir_linkcheck.binary import Chain
from mlir_linkcheck.processes import Processes
from mlir_linkcheck.relevance import is_bystander
from mlir_linkcheck.report import Finding, Severity
from mlir_linkcheck.scope import Scope


def _used(scope: Scope) -> Severity:
    """A folder works where it is. An archive is installed elsewhere, where only a conda dependency can help."""
    return "error" if scope.archive == "wheel" or (scope.archive and not scope.incomplete) else "warning"


def findings(scope: Scope, processes: Processes) -> Iterator[Finding]:
    strays = {key: library for closure in processes.closures.values() for key, library in closure.strays.items()}
    # Any package's run path counts if LLVM, or a user of it, finds a library through it.
    concerned = (closure for closure in processes.closures.values() if not is_bystander(scope, closure))
    relied_on = {key for closure in concerned for key in closure.strays}
    alike: dict[tuple[Severity, str], list[Chain]] = {}
    for file, closure in processes.closures.items():
        outside = [
            entry
            for entry in dict.fromkeys((*file.rpath, *(file.runpath or ())))
            if not any(scope.contains(path) or system.is_folder(path) for path in closure.expand(entry, file, file))
        ]
        if not outside or not scope.contains(file.path):
            continue
        library = next((strays[file, entry] for entry in outside if (file, entry) in strays), None)
        severity = _used(scope) if any((file, entry) in relied_on for entry in outside) else "note"
        effect = f"and leads to {library.path}, which another machine may lack" if library else "and finds nothing"
        message = f"the run path {', '.join(map(repr, outside))} leaves the prefix, {effect}"
        alike.setdefault((severity, message), []).append((file,))
    fix = "remove it, or make it relative to $ORIGIN (@loader_path) and keep it inside"
    for (severity, message), chains in alike.items():
        yield Finding(severity, "run-path-leaves-prefix", message, scope.shown(*chains), fix)
