"""How long a new process takes to get its first answer from an ONNX file, and in how much memory."""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks import models
from benchmarks.peers import PROGRAMS, RUNTIMES, Peers
from feedstock.errors import Failure

TITLES = ["ONNX file", "Loaded by", "First answer", "CPU time", "Peak MB", "Steady MB"]
ROUNDS = 3
MODELS = {"resnet18": "ResNet-18", "minilm": "all-MiniLM-L6-v2", "distilgpt2": "distilgpt2"}


def _load(python: Path, folder: Path, *arguments: str) -> dict[str, Any]:
    """The time includes Python's start and the imports."""
    start = time.time()
    command = [str(part) for part in (python, PROGRAMS / "jit_load.py", folder, *arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failure(f"the model in {folder} failed under {arguments[0]}:\n{done.stderr[-3000:]}")
    figures: dict[str, Any] = json.loads(done.stdout)
    return figures | {"wall": figures["answered"] - start}


def _cells(runs: list[dict[str, Any]], how: str = "") -> list[str]:
    wall, cpu, peak, steady = (statistics.median(run[key] for run in runs) for key in ("wall", "cpu", "peak", "steady"))
    return [runs[0]["name"] + how, f"{wall:.2f} s", f"{cpu:.2f} s", f"{peak:.0f}", f"{steady:.0f}"]


def rows(python: Path, peers: Peers) -> list[list[str]]:
    folders = {title: models.exported(peers, name) for name, title in MODELS.items()}
    found, runtimes = [], peers.python(RUNTIMES)
    for title, folder in folders.items():
        size = (folder / "model.onnx").stat().st_size / 2**20
        with tempfile.TemporaryDirectory(dir=peers.cache.root) as kept:
            plain, first = _load(python, folder, "jit"), _load(python, folder, "jit", kept)
            rounds = [(_load(python, folder, "jit", kept), _load(runtimes, folder, "onnx")) for _ in range(ROUNDS)]
        again, theirs = map(list, zip(*rounds, strict=True))
        ways = (
            _cells([plain]),
            _cells([first], ", filling the cache"),
            _cells(again, ", from the cache"),
            _cells(theirs),
        )
        found += [[f"{title}, {size:.0f} MB", *cells] for cells in ways]
    return found
