"""Digests of what a file is made from. No two builds give the same bytes, so these tell a rebuild from a change."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from feedstock import versions
from feedstock.recipe import is_litter
from feedstock.wheels.store import checksum, digest

_JIT_OUTPUT = re.compile(r"^ +name: mlir-jit\n(?:.+\n)*", re.MULTILINE)
_JIT = (
    *(f"recipe/jit/{name}" for name in ("mlir", "installed", "pyproject.toml", "LICENSE.txt")),
    "recipe/tests/mlir-jit",
)
_WHEELS = ("feedstock/wheels", "feedstock/tools.py")


def _checksums(root: Path, names: Iterable[str], without: str | None = None) -> dict[str, str]:
    paths = sorted(path for name in names for path in (root / name, *(root / name).rglob("*")) if path.is_file())
    found = {name.as_posix(): path for path in paths if not is_litter(name := path.relative_to(root))}
    return {name: checksum(path) for name, path in found.items() if not (without and re.match(without, name))}


@dataclass(frozen=True)
class Inputs:
    jit: str
    """mlir-jit has a version of its own. Its tests and documents are not in the package."""
    packages: str
    """The other packages of one major version. Versions and build numbers do not count: file names have them."""
    wheels: str
    """The code that makes wheels from packages."""

    @classmethod
    def read(cls, root: Path, major: str) -> "Inputs":
        recipe = (root / "recipe/recipe.yaml").read_text(encoding="utf-8-sig")
        files = (*root.glob(f"recipe/{versions.FILE}"), *root.glob(".ci_support/*.yaml"))
        variants = sorted(set(map(versions.others, files)))
        others = rf"recipe/(\w+\.yaml|jit/|tests/mlir-jit/|linkcheck/tests/|patches/(?!{major}/)\d+/)"
        return cls(
            digest(_JIT_OUTPUT.findall(recipe), _checksums(root, _JIT)),
            digest(_JIT_OUTPUT.sub("", recipe), variants, _checksums(root, ["recipe"], others)),
            digest(_checksums(root, _WHEELS)),
        )

    def of(self, file: Path) -> str:
        if file.suffix == ".conda":
            return self.jit if file.name.startswith("mlir-jit-") else self.packages
        # mlir-python's wheel pins mlir-jit's.
        parts = {"mlir_jit": [self.jit], "mlir_python": [self.packages, self.jit]}
        return digest(self.wheels, parts.get(file.name.partition("-")[0], [self.packages]))
