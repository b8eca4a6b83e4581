"""PyTorch, ONNX Runtime and the pretrained models that they export, kept in the cache for benchmarks and tests."""

import hashlib
import os
import shutil
import sys
from pathlib import Path

from feedstock import children
from feedstock.cache import Cache
from feedstock.errors import Failure

PROGRAMS = Path(__file__).parent / "programs"
MODELS = {"resnet18": "ResNet-18", "minilm": "all-MiniLM-L6-v2"}
FORMS = {"tosa": "TOSA", "linalg": "linalg"}
TORCH_MLIR = "torch-mlir==20261001"

# PyTorch goes first and alone, or another's requirement might choose its build.
_PEERS = (("torch==2.13.0",), (TORCH_MLIR, "transformers", "onnxruntime", "onnxscript"))


def _run(purpose: str, *command: str | Path) -> None:
    done = children.capture(command, {"PYTHONDONTWRITEBYTECODE": "1"})
    if done.returncode:
        raise Failure(f"could not {purpose}:\n{(done.stdout + done.stderr)[-3000:]}")


def _folder(cache: Cache, kind: str, *recipes: str) -> Path:
    return cache.models / f"{kind}-{hashlib.sha256(repr((_PEERS, recipes)).encode()).hexdigest()[:12]}"


def peers(cache: Cache) -> Path:
    """The Python of a virtual environment that has the peers."""
    folder = _folder(cache, "peers")
    if not (folder / ".ready").exists():
        cache.models.mkdir(parents=True, exist_ok=True)
        cache.require_space(8)
        # The machine's own Python, not the build tools': its pip may be set up with wheels at hand.
        path = os.pathsep.join(part for part in os.get_exec_path() if Path(part).parent != Path(sys.prefix))
        python = shutil.which("python3", path=path) or sys.executable
        _run("make a virtual environment", python, "-m", "venv", "--clear", folder)
        for specs in _PEERS:
            _run(f"install {', '.join(specs)}", folder / "bin/python", "-m", "pip", "install", *specs)
        (folder / ".ready").touch()
    return folder / "bin/python"


def exported(cache: Cache, model: str) -> Path:
    """A folder with tosa.mlir, linalg.mlir, model.onnx, and reference.npz: an input and PyTorch's output."""
    return _export(cache, model, "jit_export.py", "jit_models.py")


def language_model(cache: Cache) -> Path:
    """The same for distilgpt2, without the MLIR, whose text would take gigabytes."""
    return _export(cache, "distilgpt2", "jit_export_gpt2.py")


def _export(cache: Cache, model: str, program: str, *imports: str) -> Path:
    folder = _folder(cache, model, *((PROGRAMS / name).read_text() for name in (program, *imports)))
    if not (folder / ".ready").exists():
        python = peers(cache)
        folder.mkdir(exist_ok=True)
        _run(f"export {model}", python, PROGRAMS / program, folder, model)
        (folder / ".ready").touch()
    return folder
