"""The findings about needed libraries that are not found."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mlir_linkcheck import system
from mlir_linkcheck.binary import Binary, Chain
from mlir_linkcheck.processes import Processes
from mlir_linkcheck.relevance import is_bystander, of_llvm
from mlir_linkcheck.report import Finding, Severity, gravity
from mlir_linkcheck.scope import Scope, package_folder, python_package


def _opened_by_ctypes(library: Binary) -> bool:
    """Whether the Python code of the library's package names it."""
    package, name = package_folder(library.path), os.fsencode(library.path.name)
    with suppress(OSError, RecursionError):
        for source in filter(os.path.isfile, package.rglob("*.py") if package else ()):
            code = source.read_bytes()
            if name in code and (b"CDLL" in code or b"LoadLibrary" in code):
                return True
    return False


def _loaded_earlier(scope: Scope, processes: Processes, root: Binary, name: str) -> Binary | None:
    """A library called `name` that is likely to be loaded before `root`, which makes the search needless."""
    if root.executable:
        return None
    peers = [file for files in processes.bundles.values() if root in files for file in files if file is not root]
    is_plugin = scope.prefix and scope.root and root.path.parent.parent.is_relative_to(scope.root / "lib")
    for library in processes.closures:
        if library.soname == name and library.fits(root):
            imported = any(library in processes.closures[peer].chains and peer.python_module for peer in peers)
            # A host opens the plug-ins of its folder in an order of its own.
            sibling = is_plugin and not python_package(root.path) and library.path.parent == root.path.parent
            if imported or sibling or _opened_by_ctypes(library):
                return library
    return None


def _seeks_another_wheel(scope: Scope, processes: Processes, chain: Chain) -> bool:
    """Whether a run path leads to an entry of site-packages that is absent."""
    closure = processes.closures[chain[0]]
    for owner in chain:
        for entry in (*owner.rpath, *(owner.runpath or ()), *(name for name in owner.needed if "/" in name)):
            for path in filter(scope.contains, closure.expand(entry, owner, chain[0])):
                if (package := package_folder(Path(os.path.normpath(path)))) and not os.path.exists(package):
                    return True
    return False


def _judge(scope: Scope, processes: Processes, chain: Chain, name: str) -> tuple[Severity, str]:
    root, user = chain[0], chain[-1]
    dependency = "none, if a dependency has it: give that package too, or check an environment"
    ship = "ship the library or depend on its package"
    # conda has a package of Vulkan's loader. What pip installs takes the one that comes with the driver.
    from_pip = scope.archive == "wheel" or (not scope.archive and package_folder(user.path) is not None)
    if system.is_driver(name) or (name == "libvulkan.so.1" and from_pip):
        return "note", "none, on a machine that has the GPU's driver"
    if is_bystander(scope, processes.closures[root]):
        return "note", f"none, unless you use {root.path.name}, which has nothing to do with LLVM; then install {name}"
    if scope.incomplete and scope.archive == "conda":
        return "note", dependency
    if user.format == "pe" and not of_llvm(name):
        return "warning", f"none, if Windows or another package has it; or else {ship}"

    fix = ship if user.format == "pe" else f"{ship}, and add a relative run path that leads to it"
    origin = processes.closures[root].origins[user]
    if not origin.samefile(user.path.parent):
        fix += f"; $ORIGIN is {scope.show(origin)}, where a link to the file was found"
    if library := _loaded_earlier(scope, processes, root, name):
        return "warning", f"none, if {scope.show(library.path)} is always loaded first; or else add a run path to it"
    if scope.incomplete and (not of_llvm(name) or user.format == "pe" or _seeks_another_wheel(scope, processes, chain)):
        return "warning", dependency
    return "error", fix


def findings(scope: Scope, processes: Processes) -> Iterator[Finding]:
    # A library may rely on the run paths of the files that load it, so it is judged through them.
    covered = processes.loaded_by(processes.tops)
    gravest: dict[tuple[Binary, str], Finding] = {}
    for root in (*processes.tops, *(root for root in processes.closures if root not in covered)):
        for chain, name in processes.closures[root].missing:
            severity, fix = _judge(scope, processes, chain, name)
            earlier = gravest.get((chain[-1], name))
            if earlier is None or gravity(severity) > gravity(earlier.severity):
                message = f"{name} is needed but not found"
                gravest[chain[-1], name] = Finding(severity, "missing-library", message, scope.shown(chain), fix)
    yield from gravest.values()
