"""The findings about second copies."""

import re
from collections.abc import Iterator, Mapping
from itertools import combinations

from mlir_linkcheck.binary import Binary
from mlir_linkcheck.components import COMPONENTS, LLVM, MLIR, Component
from mlir_linkcheck.inputs import Scope
from mlir_linkcheck.loader import Chain
from mlir_linkcheck.processes import Processes
from mlir_linkcheck.report import Finding


def holders(component: Component, chains: Mapping[Binary, Chain]) -> dict[Binary, Chain]:
    return {file: chain for file, chain in chains.items() if component in file.holds}


def shown(scope: Scope, *chains: Chain) -> list[list[str]]:
    return [[scope.show(file.path) for file in chain] for chain in chains]


def _duplicate(component: Component, chains: list[list[str]]) -> Finding:
    return Finding(
        "error",
        f"duplicate-{component.key}",
        f"{len(chains)} copies of {component.title} can meet in one process",
        chains,
        f"link all of them against one shared {component.library} in place of static libraries, "
        "or keep them in separate processes",
    )


def _collisions(component: Component, processes: Processes) -> Iterator[dict[Binary, Chain]]:
    """Copies collide if one file loads both, or if they share a bundle or a libLLVM and either is open to the other."""
    groups = [holders(component, processes.loaded_by(roots)) for roots in processes.bundles.values()]
    if component is MLIR:
        # Anything that links one, loaded beside the other, registers MLIR's options twice in that libLLVM.
        by_llvm: dict[Binary, dict[Binary, Chain]] = {}
        for file, closure in processes.closures.items():
            if MLIR in file.holds and not file.executable:
                for llvm in holders(LLVM, closure.chains):
                    by_llvm.setdefault(llvm, {})[file] = (file,)
        groups += by_llvm.values()
    # The largest sets first, so that one finding covers those within it.
    for copies in groups:
        if len(copies) > 1 and any(file.exposes(component) for file in copies):
            yield copies
    for closure in sorted(processes.closures.values(), key=lambda closure: -len(closure.chains)):
        if len(copies := holders(component, closure.chains)) > 1:
            yield copies


def _beside_absent_library(component: Component, scope: Scope, processes: Processes) -> Iterator[Finding]:
    """In a package without its dependencies, a needed libLLVM or libMLIR is a copy all the same."""
    for file, closure in processes.closures.items():
        if component in file.holds:
            for chain, name in closure.missing:
                if re.match(rf"{component.library}(\.|-\d)", name.rpartition("/")[2]):
                    yield _duplicate(component, [*shown(scope, (file,)), [*shown(scope, chain)[0], name]])


def _shared_unique_symbols(scope: Scope, processes: Processes) -> Iterator[Finding]:
    """These ignore scope and version, so any two packages that one Python imports are at risk."""
    everything = [file for roots in processes.bundles.values() for file in roots]
    seen = set()
    for chains in (processes.loaded_by(everything), *(closure.chains for closure in processes.closures.values())):
        copies = holders(LLVM, chains)
        for one, other in combinations(copies, 2):
            if frozenset((one, other)) in seen:
                continue
            seen.add(frozenset((one, other)))
            if shared := sorted(name for name in one.symbols.unique & other.symbols.unique if "4llvm" in name[:9]):
                yield Finding(
                    "error",
                    "shared-unique-symbols",
                    f"two LLVMs would share {len(shared)} STB_GNU_UNIQUE symbols, such as {shared[0]}",
                    shown(scope, copies[one], copies[other]),
                    "use one version of LLVM, or rebuild either with Clang or -fno-gnu-unique",
                )


def findings(scope: Scope, processes: Processes) -> Iterator[Finding]:
    everything = processes.loaded_by(list(processes.closures))
    separate: dict[Binary, list[Component]] = {}
    for component in COMPONENTS:
        reported: list[set[Binary]] = []
        for copies in _collisions(component, processes):
            if not any(copies.keys() <= earlier for earlier in reported):
                reported.append(set(copies))
                yield _duplicate(component, shown(scope, *copies.values()))
        if scope.incomplete:
            yield from _beside_absent_library(component, scope, processes)
        copies = holders(component, everything)
        shared = [file for file in copies if re.match(rf"{component.library}(\.|-\d)", file.path.name)]
        for file in copies:
            if len(copies) > 1 and shared != [file] and not any(file in group for group in reported):
                separate.setdefault(file, []).append(component)
    yield from _shared_unique_symbols(scope, processes)

    alike: dict[tuple[bool, str], list[Chain]] = {}
    for file, components in separate.items():
        titles = ", ".join(component.title for component in components)
        alike.setdefault((any(map(file.exposes, components)), titles), []).append(everything[file])
    for (exposed, titles), chains in alike.items():
        if exposed:
            message = f"a copy that nothing here links with another: {titles}"
            fix = "none, unless a program loads it with RTLD_GLOBAL beside another"
            yield Finding("note", "separate-copy", message, shown(scope, *chains), fix)
        else:
            yield Finding("note", "sealed-copy", f"a sealed copy: {titles}", shown(scope, *chains), "none needed")
