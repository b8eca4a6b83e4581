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
from feedstock.wheels import catalogue, contents, development, linking, metadata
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

    def run(self, packages: Iterable[Path]) -> list[Path]:
        """The wheels of one build's `packages`, as files in the cache."""
        sources = sorted(file for file in _HERE.rglob("*") if file.suffix in (".c", ".cmake", ".py"))
        code = [checksum(file) for file in sources]
        wheels = []
        for wheel in catalogue.plan(self._recipe, packages):
            described = wheel.pin, wheel.python, wheel.requires, wheel.extras
            # A pure wheel takes nothing from the toolbox, and so has one name for every version of MLIR.
            toolbox = None if wheel.pure else self._toolbox.builds()
            key = digest(code, toolbox, described, [checksum(file) for file in (*wheel.packages, *wheel.reads)])
            wheels.append(self._store.get(key, partial(self._make, wheel, key)))
        self._store.prune()
        return wheels

    def _make(self, wheel: Wheel, key: str, folder: Path) -> None:
        self._cache.require_space(_GIGABYTES)
        self._progress.say(f"Making the wheel {wheel.name} ({wheel.python})")
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            tree = Path(scratch, "tree")
            packages, read = (
                [_unpack(file, Path(scratch)) for file in files] for files in (wheel.packages, wheel.reads)
            )
            libraries = contents.shared_libraries(read)
            contents.add_packages(self._toolbox, packages, libraries, tree)
            match wheel.name:
                case catalogue.LIBRARIES:
                    linking.support(self._toolbox, tree / "mlir/lib")
                case catalogue.OPENMP:
                    contents.add_binary(self._toolbox.prefix / "lib/libomp.so", tree / "mlir/lib")
                case catalogue.TOOLS:
                    development.add_tools(self._toolbox, read[0], tree)
                case catalogue.DEVELOPMENT:
                    development.add_development_files(self._toolbox, packages[0], tree, libraries)
            contents.claim_namespace(tree, wheel.name)
            metadata.write(self._toolbox, wheel, packages, tree)
            # The key is in the file's name, so that other content never has that name. A build tag starts with a digit.
            arguments = "-BEsm", "feedstock.wheels.pack", tree, folder, f"0h{key}", wheel.python
            self._toolbox.run("python", *arguments, purpose=f"pack {wheel.name}")
