"""The Pythons that export models and run mlir.jit's peers."""

import hashlib
import importlib.metadata
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from feedstock import children
from feedstock.cache import Cache
from feedstock.errors import Failure

PROGRAMS = Path(__file__).parent / "programs"
TORCH_MLIR = "torch-mlir==20261001"


@dataclass(frozen=True)
class Kit:
    name: str
    steps: tuple[tuple[str, ...], ...]
    """The requirements of each run of pip."""
    gigabytes: int

    @property
    def is_here(self) -> bool:
        """Whether this Python has every project, in any version."""
        projects = (spec.partition("==")[0] for step in self.steps for spec in step)
        return all(any(importlib.metadata.distributions(name=project)) for project in projects)


# PyTorch goes first and alone, or another's requirement might choose its build.
EXPORTERS = Kit("exporters", (("torch==2.13.0",), (TORCH_MLIR, "transformers", "onnxscript")), 8)
TENSORFLOW = Kit("tensorflow", (("tensorflow-cpu",),), 3)
_FOR_IREE = "iree-base-compiler", "iree-base-runtime", "onnx", "tosa-converter-for-tflite"
RUNTIMES = Kit("runtimes", (("onnxruntime", "ai-edge-litert", *_FOR_IREE),), 2)


def run(purpose: str, *command: str | Path) -> None:
    print(f"[{purpose}]", file=sys.stderr, flush=True)
    done = children.capture(command, {"PYTHONDONTWRITEBYTECODE": "1"})
    if done.returncode:
        raise Failure(f"could not {purpose}:\n{(done.stdout + done.stderr)[-3000:]}")


@dataclass(frozen=True)
class Peers:
    cache: Cache
    here: bool = False
    """Whether this Python serves for any kit that it has."""

    def python(self, kit: Kit) -> Path:
        """Makes a virtual environment in the cache, if need be."""
        if self.here and kit.is_here:
            return Path(sys.executable)
        folder = self.cache.models / f"{kit.name}-{hashlib.sha256(repr(kit.steps).encode()).hexdigest()[:12]}"
        if not (folder / ".ready").exists():
            self.cache.models.mkdir(parents=True, exist_ok=True)
            self.cache.require_space(kit.gigabytes)
            # The machine's own Python, not the build tools': its pip may be set up with wheels at hand.
            path = os.pathsep.join(part for part in os.get_exec_path() if Path(part).parent != Path(sys.prefix))
            python = shutil.which("python3", path=path) or sys.executable
            run("make a virtual environment", python, "-m", "venv", "--clear", folder)
            for specs in kit.steps:
                run(f"install {', '.join(specs)}", folder / "bin/python", "-m", "pip", "install", *specs)
            (folder / ".ready").touch()
        return folder / "bin/python"


def version(python: Path, project: str) -> str:
    program = "import sys, importlib.metadata as m; print(*(d.version for d in m.distributions(name=sys.argv[1])))"
    return subprocess.check_output([python, "-c", program, project], text=True).strip().partition(" ")[0]
