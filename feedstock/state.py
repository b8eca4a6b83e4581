"""state.json: what the compile and the packages in the output folder were made from."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from feedstock.outputs import Package
from feedstock.recipe import Recipe


@dataclass(frozen=True)
class State:
    compile: Mapping[str, str]
    keys: Mapping[str, str]
    """By file name. A key is recorded before its package is built."""
    tested: list[str]

    @classmethod
    def load(cls, output: Path, recipe: Recipe, environment: Mapping[str, str], plan: Iterable[Package]) -> "State":
        """A missing or damaged file vouches for nothing."""
        try:
            saved = json.loads((output / "state.json").read_bytes())
            # Build 100 kept one digest for the whole recipe, in place of the keys.
            if saved["inputs"] == {"compile": environment, "recipe": recipe.digest()}:
                saved["keys"] = {package.name: package.key for package in plan}
            return cls(saved["inputs"]["compile"], dict(saved.get("keys", {})), list(saved["tested"]))
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return cls({}, {}, [])

    def save(self, output: Path) -> None:
        # An older clone that shares the cache finds the compile's inputs in this place, and keeps the compile.
        saved = {"inputs": {"compile": self.compile}, "keys": self.keys, "tested": self.tested}
        (output / "state.new").write_text(json.dumps(saved))
        (output / "state.new").replace(output / "state.json")
