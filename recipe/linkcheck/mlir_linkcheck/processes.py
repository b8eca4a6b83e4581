"""Which binaries of a scope can meet in one process."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from mlir_linkcheck import drivers
from mlir_linkcheck.binary import Binary, Chain
from mlir_linkcheck.components import ENGINE
from mlir_linkcheck.loader import Closure, Loader
from mlir_linkcheck.scope import Scope, python_package


def is_runtime(file: Binary) -> bool:
    """Whether `file` is one of the libraries that MLIR's JIT opens, with RTLD_GLOBAL."""
    return file.path.name.startswith("libmlir_")


def _closure(scope: Scope, loader: Loader, file: Binary, names: list[Path], python: Binary | None) -> Closure:
    """What `file` loads depends on the name that it is opened by. This is the closure that it is judged on."""

    def closures(some: list[Path]) -> list[Closure]:
        by_folder = {name.parent: name for name in some}.values()
        hosted = not file.executable
        return [loader.closure(file, name, python if hosted and python_package(name) else None) for name in by_folder]

    def gaps(closure: Closure) -> int:
        return len(closure.missing)

    # Each program, Python module and name on the command line must work.
    certain = [
        name
        for name in names
        if file.executable or scope.root is None or (python_package(name) and not name.name.startswith("lib"))
    ]
    if certain:
        return max(closures(certain), key=gaps)
    # Of a library's other names, nothing shows which is used. A link may be there only for the linker.
    return min(closures(sorted(names, key=Path.is_symlink)), key=gaps)


@dataclass
class Processes:
    # What each file loads by itself.
    closures: dict[Binary, Closure]
    # Libraries that one program opens side by side: a Python package's, a plain folder's, or those given together.
    bundles: dict[str, list[Binary]]
    # Libraries that were named on the command line, and count as linked into one program.
    linked: list[Binary] = field(default_factory=list)
    drivers: dict[Binary, Closure] = field(default_factory=dict)

    @classmethod
    def of(cls, scope: Scope, loader: Loader) -> "Processes":
        found = cls({}, {})
        names: dict[Binary, list[Path]] = {}
        for path in scope.files:
            if file := loader.read(path):
                names.setdefault(file, []).append(path)
                package = python_package(path)
                if not file.executable and (package or not scope.prefix):
                    found.bundles.setdefault(package or "", []).append(file)
        python = None
        if scope.root is None:
            found.linked = [file for file in names if not file.executable]
        elif scope.prefix:
            python = loader.read(path) if (path := scope.root / "bin/python") in scope.files else None
            for path in drivers.registered(scope.root):
                if driver := loader.read(path):
                    found.drivers[driver] = loader.closure(driver, path)
        found.closures = {file: _closure(scope, loader, file, paths, python) for file, paths in names.items()}

        # A JIT opens the runtime libraries of its own installation.
        runtimes = [file for file in found.closures if is_runtime(file) and python_package(file.path) is None]
        for files in found.bundles.values():
            engines = [file for file in found.loaded_by(files) if ENGINE in file.holds]
            if runtimes and any(
                {ENGINE.symbol, "mlirExecutionEngineCreate"} & engine.symbols.exported for engine in engines
            ):
                files += [file for file in runtimes if file not in files]
        return found

    @cached_property
    def tops(self) -> list[Binary]:
        """The files that no other needs: programs, modules and plug-ins."""
        needed = {file for root, closure in self.closures.items() for file in closure.chains if file is not root}
        return [root for root in self.closures if root not in needed]

    def loaded_by(self, roots: Iterable[Binary]) -> dict[Binary, Chain]:
        """Each file that `roots` load, with a chain that shows who needs it if anything does."""
        chains: dict[Binary, Chain] = {}
        for root in roots:
            for file, chain in self.closures[root].chains.items():
                if len(chains.get(file, ())) < 2:
                    chains[file] = chain
        return chains
