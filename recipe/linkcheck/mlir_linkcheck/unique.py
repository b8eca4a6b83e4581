"""The findings about LLVMs with the same STB_GNU_UNIQUE symbols, which the loader merges whatever their scope."""

import re
from collections.abc import Iterator
from itertools import combinations

from mlir_linkcheck.binary import Chain
from mlir_linkcheck.collisions import Copies, holders
from mlir_linkcheck.components import LLVM, MLIR
from mlir_linkcheck.processes import Processes
from mlir_linkcheck.report import Finding, Severity
from mlir_linkcheck.scope import Scope

# These come with every libLLVM, and only linkers open them.
_PART_OF_LLVM = re.compile(r"lib(LLVM|LTO|Remarks)(\.|-\d)|LLVMgold\.")
_PROCESSES = "use the two in separate processes, each started afresh (subprocess, not fork)"


def _pairs(processes: Processes) -> Iterator[tuple[Severity, Chain, Chain]]:
    bundled = processes.loaded_by(file for roots in processes.bundles.values() for file in roots)
    # One Python may import any two packages.
    for chains in (bundled, *(closure.chains for closure in processes.closures.values())):
        yield from (("error", one, other) for one, other in combinations(holders(LLVM, chains).values(), 2))

    # Whether a process opens a driver or a plug-in shows only when it runs.
    # Where libLLVM has a twin, as ours is of conda-forge's, what counts is which of them its users find.
    twinned = any(
        one.is_twin(other) for one, other in combinations(holders(LLVM, processes.loaded_by(processes.closures)), 2)
    )
    users = [
        file
        for file, closure in processes.closures.items()
        if (holders(MLIR, closure.chains) if file.executable else not (twinned and _PART_OF_LLVM.match(file.path.name)))
    ]
    plugins = [file for file in processes.tops if not file.executable and not _PART_OF_LLVM.match(file.path.name)]
    opened = holders(LLVM, processes.loaded_by(plugins) | bundled)
    driven: Copies = {}
    for closure in processes.drivers.values():
        driven |= holders(LLVM, closure.chains)
    others = holders(LLVM, processes.loaded_by(users)) | opened | driven
    yield from (("warning", one, other) for one in driven.values() for other in others.values())
    yield from (("warning", one, other) for one, other in combinations(opened.values(), 2))


def findings(scope: Scope, processes: Processes) -> Iterator[Finding]:
    seen = set()
    for severity, *chains in _pairs(processes):
        one, other = (chain[-1] for chain in chains)
        if one is other or not one.fits(other) or frozenset((one, other)) in seen:
            continue
        seen.add(frozenset((one, other)))
        if shared := sorted(name for name in one.symbols.unique & other.symbols.unique if "4llvm" in name[:9]):
            message = f"two LLVMs would share {len(shared)} STB_GNU_UNIQUE symbols, such as {shared[0]}"
            fix = "build both on one libLLVM, or either with Clang or -fno-gnu-unique"
            if severity == "warning":
                openers = " and ".join(chain[0].path.name for chain in chains)
                message = f"a process that opens both {openers} can abort: {message}"
            if chains[0][0] is not chains[1][0]:
                fix = f"{_PROCESSES}; to share a process, {fix}"
            yield Finding(severity, "shared-unique-symbols", message, scope.shown(*chains), fix)
