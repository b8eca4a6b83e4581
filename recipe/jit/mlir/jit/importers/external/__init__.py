"""Drive other projects' importers, in a child process that may crash. Nothing here imports `mlir`.

Each route takes a folder for its files, and gives MLIR text that mlir.jit reads and a record of plain data.
"""

import importlib
import json
from pathlib import Path
from typing import Any

SOURCE, MODULE, ANSWER, WEIGHTS = "source", "module.mlir", "answer.json", "weights.bin"
INLINE_ELEMENTS = 128
"""A larger constant is a weight. A smaller one may be a shape or an axis, which an importer must see."""


class Refusal(Exception):
    """The source cannot be imported, for a reason that the user should read."""

    def __init__(self, reason: str, layer: str = "") -> None:
        super().__init__(f'layer "{layer}": {reason}' if layer else reason)
        self.layer = layer


def serve(route: str, folder: str, *arguments: Any) -> None:
    """The answer is written last, so there is none after a crash."""
    try:
        text, answer = importlib.import_module(f".from_{route}", __name__).convert(Path(folder), *arguments)
        Path(folder, MODULE).write_text(text, encoding="utf-8")
    except Refusal as error:
        answer = {"refusal": str(error)}
    except Exception as error:
        answer = {"refusal": f"the importer failed with {type(error).__name__}: {str(error).strip()[:1000]}"}
    Path(folder, ANSWER).write_text(json.dumps(answer), encoding="utf-8")
