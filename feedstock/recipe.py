"""What the driver needs to know about the recipe."""

import hashlib
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import yaml

from feedstock.errors import Failure

_LITTER = ("__pycache__", "build", ".pytest_cache", ".mypy_cache", ".ruff_cache")


@dataclass(frozen=True)
class Recipe:
    folder: Path
    assertions: bool = False

    @cached_property
    def context(self) -> dict[str, str]:
        file = self.folder / "recipe.yaml"
        try:
            # Every scalar stays text, so that a checksum or version is never read as a number.
            return dict(yaml.load(file.read_bytes(), yaml.BaseLoader)["context"])
        except (yaml.YAMLError, KeyError, TypeError) as error:
            raise Failure(f"{file} is not a recipe with a context: {error}") from None

    @property
    def version(self) -> str:
        return self.context["version"]

    @property
    def kind(self) -> str:
        """The value of the variant key `mlir_build`."""
        return "assertions" if self.assertions else "release"

    @property
    def variant(self) -> str | None:
        """The name of this build in the cache, unless it is the default."""
        return f"{self.version.partition('.')[0]}-assertions" if self.assertions else None

    @property
    def upstream_url(self) -> str:
        return self.context["upstream_url"].replace("${{ version }}", self.version)

    def compile_digest(self) -> str:
        """Changes with any input of the one compile."""
        script, environment = self.folder / "inputs_digest.py", {**os.environ, "MLIR_BUILD_KIND": self.kind}
        return subprocess.check_output([sys.executable, script], env=environment, text=True).strip()

    def files(self) -> dict[Path, bytes]:
        """The checksum of each file of the recipe but the other build's patches, by its path in the folder."""
        found = {}
        for path in sorted(self.folder.rglob("*")):
            name = path.relative_to(self.folder)
            if name.parent.parent.name == "patches" and name.parent.name != self.kind:
                continue
            if path.is_file() and not any(part in _LITTER or part.endswith(".egg-info") for part in name.parts):
                found[name] = hashlib.sha256(path.read_bytes()).digest()
        return found

    def digest(self) -> str:
        """Changes with any file of the recipe."""
        return hashlib.sha256(b"".join(bytes(name) + b"\0" + sha for name, sha in self.files().items())).hexdigest()
