"""What the driver needs to know about the recipe."""

import hashlib
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from feedstock import versions
from feedstock.errors import Failure
from feedstock.versions import Entry

_LITTER = re.compile(r"__pycache__|build|\.condapackageignore|\.\w+_cache|.*\.egg-info")


def is_litter(name: Path) -> bool:
    """Whether a path in the checkout is one that no package depends on, such as what Python and its tools leave."""
    return any(map(_LITTER.fullmatch, name.parts))


@dataclass(frozen=True)
class Recipe:
    folder: Path
    assertions: bool = False
    wanted: str | None = None
    """The start of a version, such as `22`. Without one, the first entry is built."""

    @cached_property
    def context(self) -> dict[str, Any]:
        file = self.folder / "recipe.yaml"
        try:
            # Every scalar stays text, so that a checksum or version is never read as a number.
            return dict(yaml.load(file.read_bytes(), yaml.BaseLoader)["context"])
        except (yaml.YAMLError, KeyError, TypeError) as error:
            raise Failure(f"{file} is not a recipe with a context: {error}") from None

    @cached_property
    def entries(self) -> list[Entry]:
        return versions.read(self.folder)

    @property
    def entry(self) -> Entry:
        for entry in self.entries:
            if self.wanted is None or f"{entry.version}.".startswith(f"{self.wanted}."):
                return entry
        known = ", ".join(f"{entry.version.partition('.')[0]} ({entry.version})" for entry in self.entries)
        raise Failure(f"the recipe has no MLIR '{self.wanted}'. Choose from {known}.")

    @property
    def version(self) -> str:
        return self.entry.version

    @property
    def major(self) -> str:
        return self.version.partition(".")[0]

    @property
    def kind(self) -> str:
        """The value of the variant key `mlir_build`."""
        return "assertions" if self.assertions else "release"

    @property
    def variant_keys(self) -> dict[str, list[str]]:
        """What chooses this build in a variant file."""
        return {key: [value] for key, value in zip(versions.KEYS, self.entry, strict=True)} | {
            "mlir_build": [self.kind]
        }

    @property
    def variant(self) -> str | None:
        """The name of this build in the cache, unless it is the default."""
        if self.assertions:
            return f"{self.major}-assertions"
        return None if self.entry == self.entries[0] else self.major

    @property
    def specs(self) -> list[str]:
        """What installs this build's bindings from a channel that has the others too."""
        return [f"mlir-python={self.major}", *(["mlir-assertions"] if self.assertions else [])]

    @property
    def upstream_url(self) -> str:
        return str(self.context["upstream_url"]).replace("${{ version }}", self.version)

    def compile_digest(self) -> str:
        """Changes with any input of the one compile."""
        environment = {**os.environ, "MLIR_VERSION": self.version, "MLIR_BUILD_KIND": self.kind}
        command: list[str | Path] = [sys.executable, self.folder / "inputs_digest.py"]
        return subprocess.check_output(command, env=environment, text=True).strip()

    def files(self) -> dict[Path, bytes]:
        """The checksum of each file of the recipe but other variants' patches, by its path in the folder."""
        found = {}
        for path in sorted(self.folder.rglob("*")):
            name = path.relative_to(self.folder)
            if name.parent.parent.name == "patches" and name.parent.name not in (self.major, self.kind):
                continue
            if path.is_file() and not is_litter(name):
                found[name] = hashlib.sha256(path.read_bytes()).digest()
        return found
