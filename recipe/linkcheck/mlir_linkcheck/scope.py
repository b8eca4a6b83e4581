"""A set of files that are checked together."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from mlir_linkcheck.binary import Chain


def package_folder(path: Path) -> Path | None:
    """The entry of site-packages that `path` is, or is in."""
    for index, part in reversed(list(enumerate(path.parts[:-1]))):
        if part in ("site-packages", "dist-packages"):
            return Path(*path.parts[: index + 2])
    return None


def python_package(path: Path) -> str | None:
    """The top-level package that `path` is in. A wheel's `x.libs` counts as `x`."""
    folder = package_folder(path)
    return folder.name.partition(".")[0] if folder else None


@dataclass
class Scope:
    root: Path | None  # None for loose binaries
    # Links keep their own names here.
    files: list[Path] = field(default_factory=list)
    # Whether it is laid out as an installation, in which only some of the libraries ever meet.
    prefix: bool = False
    archive: Literal["wheel", "conda"] | None = None
    # Whether packages that were not given may supply libraries.
    incomplete: bool = False
    # For an archive: what to show in place of the first of `bases` that a path is in.
    label: str = ""
    bases: tuple[Path, ...] = ()

    @property
    def installed(self) -> bool:
        """Whether it is a prefix on this machine, with packages that nobody asked about."""
        return self.prefix and self.archive is None

    def contains(self, path: str | Path) -> bool:
        if self.root is None or not os.path.isabs(path):
            return False
        return Path(os.path.realpath(path)).is_relative_to(self.root)

    def show(self, path: Path) -> str:
        base = next((base for base in self.bases if path.is_relative_to(base)), None)
        return f"{self.label}{path.relative_to(base)}" if base else str(path)

    def shown(self, *chains: Chain) -> list[list[str]]:
        return [[self.show(file.path) for file in chain] for chain in chains]
