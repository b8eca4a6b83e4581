"""Make the wheels that the cache lacks."""

import tempfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from rattler.package_streaming import extract

from feedstock.cache import Cache
from feedstock.errors import Failure
from feedstock.progress import Progress
from feedstock.recipe import Recipe
from feedstock.wheels import catalogue, contents, linking, metadata
from feedstock.wheels.catalogue import Wheel
from feedstock.wheels.store import Store, checksum, digest
from feedstock.wheels.toolbox import Toolbox

_HERE = Path(__file__).parent
_GIGABYTES = 2


def _unpack(package: Path, folder: Path) -> Path:
    try:
        extract(package, folder / package.stem)
    except Exception as error:  # py-rattler's errors share no base class
        raise Failure(f"could not unpack {package}: {error}. Delete it, and build again.") from None
    return folder / package.stem


class Maker:
    def __init__(self, recipe: Recipe, platform: str, cache: Cache, progress: Progress) -> None:
        self._recipe, self._cache, self._progress = recipe, cache, progress
        self._toolbox = Toolbox.ensure(cache, recipe.version, platform)
        self._store = Store(cache.wheels)
        self._llvm_key = digest(
            self._toolbox.builds(), checksum(_HERE / "linking.py"), checksum(linking.STREAMS_SOURCE)
        )

    def run(self, packages: Iterable[Path]) -> list[Path]:
        """The wheels of one build's `packages`, as files in the cache."""
        code = [checksum(file) for file in (*sorted(_HERE.glob("*.py")), linking.STREAMS_SOURCE, metadata.OUR_LICENCE)]
        wheels = []
        for wheel in catalogue.plan(self._recipe, packages):
            described = wheel.pin, wheel.python, wheel.requires, wheel.extras
            # A pure wheel takes nothing from the toolbox, and so has one name for every version of MLIR.
            toolbox = None if wheel.pure else self._toolbox.builds()
            key = digest(code, toolbox, described, [checksum(file) for file in wheel.packages])
            wheels.append(self._store.get(key, partial(self._make, wheel, key)))
        self._store.keep(self._llvm_key)
        self._store.prune()
        return wheels

    def _llvm(self) -> Path:
        soversion = self._recipe.version.rpartition(".")[0]
        return self._store.get(self._llvm_key, lambda folder: linking.llvm(self._toolbox, folder, soversion))

    def _make(self, wheel: Wheel, key: str, folder: Path) -> None:
        self._cache.require_space(_GIGABYTES)
        self._progress.say(f"Making the wheel {wheel.name} ({wheel.python})")
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            tree = Path(scratch, "tree")
            packages = [_unpack(package, Path(scratch)) for package in wheel.packages]
            commands = contents.add_packages(self._toolbox, packages, tree)
            if wheel.name == catalogue.LIBRARIES:
                contents.add_binary(self._llvm(), tree / "mlir/lib")
                linking.streams(self._toolbox, tree / "mlir/lib")
            if wheel.name == catalogue.OPENMP:
                contents.add_binary(self._toolbox.prefix / "lib/libomp.so", tree / "mlir/lib", sealed=False)
            contents.claim_namespace(tree, wheel.name)
            metadata.write(self._toolbox, wheel, packages, commands, tree)
            # The key is in the file's name, so that other content never has that name. A build tag starts with a digit.
            arguments = "-I", _HERE / "pack.py", tree, folder, f"0h{key}", wheel.python
            self._toolbox.run("python", *arguments, purpose=f"pack {wheel.name}")
