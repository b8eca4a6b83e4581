"""Which binaries of a scope can meet in one process."""

from dataclasses import dataclass
from pathlib import Path

from mlir_linkcheck.binary import Binary
from mlir_linkcheck.components import ENGINE
from mlir_linkcheck.inputs import Scope
from mlir_linkcheck.loader import Chain, Closure, Loader


def python_package(path: Path) -> str | None:
    """The top-level package that `path` is in. A wheel's `x.libs` counts as `x`."""
    for index, part in reversed(list(enumerate(path.parts[:-1]))):
        if part in ("site-packages", "dist-packages"):
            return path.parts[index + 1].partition(".")[0]
    return None


@dataclass
class Processes:
    # What each file loads by itself.
    closures: dict[Binary, Closure]
    # Libraries that one program opens side by side: a Python package's, a plain folder's, or those given together.
    bundles: dict[str, list[Binary]]

    @classmethod
    def of(cls, scope: Scope, loader: Loader) -> "Processes":
        python = loader.read(scope.root / "bin/python") if scope.root and scope.prefix else None
        found = cls({}, {})
        for path in scope.files:
            if file := loader.read(path):
                package = python_package(path)
                if file not in found.closures:
                    found.closures[file] = loader.closure(file, python if package and not file.executable else None)
                if not file.executable and (package or not scope.prefix):
                    found.bundles.setdefault(package or "", []).append(file)

        # A JIT opens the runtime libraries of its own installation.
        runtimes = [
            file
            for file in found.closures
            if file.path.name.startswith("libmlir_") and python_package(file.path) is None
        ]
        for files in found.bundles.values():
            engines = [file for file in found.loaded_by(files) if ENGINE in file.holds]
            if runtimes and any(
                {ENGINE.symbol, "mlirExecutionEngineCreate"} & engine.symbols.exported for engine in engines
            ):
                files += [file for file in runtimes if file not in files]
        return found

    def loaded_by(self, roots: list[Binary]) -> dict[Binary, Chain]:
        """Each file that `roots` load, with a chain that shows who needs it if anything does."""
        chains: dict[Binary, Chain] = {}
        for root in roots:
            for file, chain in self.closures[root].chains.items():
                if len(chains.get(file, ())) < 2:
                    chains[file] = chain
        return chains
