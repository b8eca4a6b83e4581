"""The findings about second copies."""

from collections.abc import Iterator

from mlir_linkcheck import unique
from mlir_linkcheck.binary import Binary, Chain
from mlir_linkcheck.collisions import collisions, holders, splits_state
from mlir_linkcheck.components import COMPONENTS, LLVM, Component
from mlir_linkcheck.processes import Processes
from mlir_linkcheck.report import Finding, Severity
from mlir_linkcheck.scope import Scope


def _duplicate(severity: Severity, component: Component, chains: list[list[str]]) -> Finding:
    message = f"{len(chains)} copies of {component.title} can meet in one process"
    fix = f"link all of them against one shared {component.library} in place of static libraries"
    if severity == "error":
        fix += ", or keep them in separate processes"
    else:
        message += ", but the loader keeps them apart"
        fix = f"none, unless they exchange objects or one is loaded with RTLD_GLOBAL; then {fix}"
    return Finding(severity, f"duplicate-{component.key}", message, chains, fix)


def _beside_absent_library(component: Component, scope: Scope, processes: Processes) -> Iterator[Finding]:
    """In a package without its dependencies, a needed libLLVM or libMLIR is a copy all the same."""
    for file, closure in processes.closures.items():
        if component in file.holds:
            for chain, name in closure.missing:
                if component.is_library(name):
                    surely = splits_state(component, file) or component.symbol in file.symbols.exported
                    chains = [*scope.shown((file,)), [*scope.shown(chain)[0], name]]
                    yield _duplicate("error" if surely else "warning", component, chains)


def _harmless(scope: Scope, processes: Processes, reported: dict[Component, set[str]]) -> Iterator[Finding]:
    """Notes on the second copies that no other finding names."""
    everything = processes.loaded_by(processes.closures)
    separate: dict[Binary, list[Component]] = {}
    for component in COMPONENTS:
        copies = holders(component, everything)
        shared = [file for file in copies if component.is_library(file.path.name)]
        for file in copies:
            if len(copies) > 1 and shared != [file] and scope.show(file.path) not in reported[component]:
                separate.setdefault(file, []).append(component)

    alike: dict[tuple[bool, str], list[Chain]] = {}
    for file, components in separate.items():
        titles = ", ".join(component.title for component in components)
        alike.setdefault((any(map(file.exposes, components)), titles), []).append(everything[file])
    for (exposed, titles), chains in alike.items():
        if exposed:
            message = f"a copy that nothing here links with another: {titles}"
            fix = "none, unless a program loads it beside another"
            yield Finding("note", "separate-copy", message, scope.shown(*chains), fix)
        else:
            yield Finding("note", "sealed-copy", f"a sealed copy: {titles}", scope.shown(*chains), "none needed")


def findings(scope: Scope, processes: Processes) -> Iterator[Finding]:
    reported = {}
    for component in COMPONENTS:
        found = [
            _duplicate(severity, component, scope.shown(*copies.values()))
            for severity, copies in collisions(component, processes)
        ]
        if scope.incomplete:
            found += _beside_absent_library(component, scope, processes)
        if component is LLVM:
            found += unique.findings(scope, processes)
        reported[component] = {file for finding in found for file in finding.files}
        yield from found
    yield from _harmless(scope, processes, reported)
