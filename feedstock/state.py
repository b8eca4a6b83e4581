"""state.json: what the compile and the packages in the output folder were made from."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class State:
    compile: Mapping[str, str]
    keys: Mapping[str, str]
    """By file name. A key is recorded before its package is built."""
    tested: list[str]

    @classmethod
    def load(cls, output: Path) -> "State":
        """A missing or damaged file vouches for nothing."""
        try:
            saved = json.loads((output / "state.json").read_bytes())
            return cls(saved["inputs"]["compile"], dict(saved["keys"]), list(saved["tested"]))
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return cls({}, {}, [])

    def save(self, output: Path) -> None:
        saved = {"inputs": {"compile": self.compile}, "keys": self.keys, "tested": self.tested}
        (output / "state.new").write_text(json.dumps(saved))
        (output / "state.new").replace(output / "state.json")
