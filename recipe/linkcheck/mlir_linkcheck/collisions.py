"""Which copies of a component disturb each other, and how surely."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import combinations

from mlir_linkcheck.binary import Binary, Chain
from mlir_linkcheck.components import LLVM, MLIR, Component
from mlir_linkcheck.processes import Processes, is_runtime
from mlir_linkcheck.report import Severity, gravity

Copies = dict[Binary, Chain]
Judge = Callable[[Binary, Binary], Severity | None]


def holders(component: Component, chains: Mapping[Binary, Chain]) -> Copies:
    return {file: chain for file, chain in chains.items() if component in file.holds}


def _replaces(component: Component, first: Binary, later: Binary) -> bool:
    """Whether the loader binds `later` to the code of `first`, so that both set up the same state."""
    if later.symbolic or not all(component.symbol in file.symbols.exported for file in (first, later)):
        return False
    one, other = (file.symbols.versions.get(component.symbol) for file in (first, later))
    return one is None or other is None or one == other


def splits_state(component: Component, user: Binary) -> bool:
    """Whether `user`, which has a copy and loads another, works on both.

    IR crosses every interface of MLIR. A private LLVM is harmless unless its owner calls libLLVM too.
    """
    return component is not LLVM or any(map(LLVM.is_library, user.needed))


class _Rules:
    def __init__(self, component: Component, processes: Processes) -> None:
        self._component, self._processes = component, processes

    def _loads(self, user: Binary, used: Binary) -> bool:
        return user in self._processes.closures and used in self._processes.closures[user].chains

    def _apart(self, one: Binary, other: Binary) -> Severity | None:
        """For two files whose symbols need not be in one scope."""
        for user, used in ((one, other), (other, one)):
            if self._loads(user, used):
                surely = splits_state(self._component, user) or _replaces(self._component, user, used)
                return "error" if surely else "warning"
        return "warning" if one.exposes(self._component) and other.exposes(self._component) else None

    def _linked(self, first: Binary, later: Binary) -> Severity | None:
        return "error" if _replaces(self._component, first, later) else self._apart(first, later)

    def _bundled(self, opened_globally: Copies, one: Binary, other: Binary) -> Severity | None:
        for first, later in ((one, other), (other, one)):
            # dyld merges weak symbols whether or not the component's own are exported.
            merged = later.format == "macho" or _replaces(self._component, first, later)
            if first in opened_globally and first.exposes(self._component) and merged:
                return "error"
        return self._apart(one, other)

    def _on_one_llvm(self, one: Binary, other: Binary) -> Severity | None:
        # However they are loaded, both register MLIR's options in that libLLVM.
        return "error" if one.exposes(MLIR) or other.exposes(MLIR) else None

    def groups(self) -> Iterator[tuple[Mapping[Binary, Chain], Judge]]:
        """Files that can be in one process, each set with the rule for a pair of them."""
        processes = self._processes
        for roots in processes.bundles.values():
            yield processes.loaded_by(roots), partial(self._bundled, processes.loaded_by(filter(is_runtime, roots)))
        if self._component is MLIR:
            by_llvm: dict[Binary, Copies] = {}
            for file, closure in processes.closures.items():
                if MLIR in file.holds and not file.executable:
                    for llvm in holders(LLVM, closure.chains):
                        by_llvm.setdefault(next(filter(llvm.is_twin, by_llvm), llvm), {})[file] = (file,)
            yield from ((copies, self._on_one_llvm) for copies in by_llvm.values())
        yield processes.loaded_by(processes.linked), self._linked
        yield from ((closure.chains, self._linked) for closure in processes.closures.values())


def collisions(component: Component, processes: Processes) -> list[tuple[Severity, Copies]]:
    """The gravest and largest sets first, without those that lie within an earlier one."""
    found: list[tuple[Severity, Copies]] = []
    for chains, judge in _Rules(component, processes).groups():
        copies = holders(component, chains)
        concerned: dict[Severity, set[Binary]] = {}
        for one, other in combinations(copies, 2):
            exclusive = one.is_twin(other) and len(copies[one]) > 1 and len(copies[other]) > 1
            if one.fits(other) and not exclusive and (severity := judge(one, other)):
                concerned.setdefault(severity, set()).update((one, other))
        for severity, files in concerned.items():
            found.append((severity, {file: chain for file, chain in copies.items() if file in files}))
    kept: list[tuple[Severity, Copies]] = []
    for severity, copies in sorted(found, key=lambda item: (-gravity(item[0]), -len(item[1]))):
        if not any(copies.keys() <= earlier.keys() for _, earlier in kept):
            kept.append((severity, copies))
    return kept
