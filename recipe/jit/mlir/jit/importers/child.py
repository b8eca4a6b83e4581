"""Run another project's importer in a child process, which takes its crashes, its LLVM and its memory with it."""

import importlib.metadata
import importlib.util
import json
import os
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..calling import dlpack
from ..errors import CompileError
from . import external

NEEDS = {
    "onnx": {"torch_mlir": "torch-mlir", "onnx": "onnx"},
    "tflite": {"tosa_converter_for_tflite": "tosa-converter-for-tflite"},
    "fx": {"torch_mlir": "torch-mlir", "torch": "torch"},
    "text": {"torch_mlir": "torch-mlir"},
}
"""For each route, the modules that it imports, and their projects."""

# As a package of its own: importing mlir.jit would load our LLVM too.
_START = """
import sys
sys.path[:] = sys.argv[3:]
import importlib.util, json
spec = importlib.util.spec_from_file_location("mlir_jit_external", sys.argv[1])
package = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(package)
package.serve(*json.loads(sys.argv[2]))
"""


class MissingImporter(CompileError, ImportError):
    """An optional dependency is not installed."""


@dataclass
class Imported:
    text: str
    weights: dict[str, NDArray[Any]]
    record: dict[str, Any]


def require(route: str, subject: str) -> None:
    if missing := [project for module, project in NEEDS[route].items() if not importlib.util.find_spec(module)]:
        raise MissingImporter(
            f"{subject} needs an importer that is not installed. Run: python -m pip install {' '.join(missing)}"
        )


def versions(route: str) -> list[list[str]]:
    """Of the route's importers, without importing them."""
    return [[found.version for found in importlib.metadata.distributions(name=name)] for name in NEEDS[route].values()]


def _spawn(job: list[Any], log: int) -> int:
    paths = [path for path in sys.path if isinstance(path, str)]
    command = [sys.executable, "-c", _START, external.__file__, json.dumps(job), *paths]
    # Ctrl-C is for the caller to handle, and `run` then kills the child.
    return subprocess.run(
        command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True, check=False
    ).returncode


def _fork(job: list[Any], log: int) -> int:
    """For a job that holds PyTorch's objects, which a new Python would need seconds to read."""
    with warnings.catch_warnings():
        # The child computes nothing, so it needs none of the threads that Python and JAX warn of.
        warnings.simplefilter("ignore")
        child = os.fork()
    if not child:
        try:
            os.dup2(log, 1)
            os.dup2(log, 2)
            sys.stdout = sys.stderr = os.fdopen(log, "w")
            external.serve(*job)
        finally:
            os._exit(0)
    try:
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    except ChildProcessError:  # SIGCHLD is ignored
        return 0
    except BaseException:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        raise


def _weights(path: Path, index: dict[str, Any]) -> dict[str, NDArray[Any]]:
    whole = np.memmap(path, np.uint8, "r") if index else b""
    return {
        name: np.ndarray(shape, dlpack.dtype(dtype), whole, offset) for name, (offset, dtype, shape) in index.items()
    }


def convert(route: str, origin: str, *arguments: Any, source: bytes | None = None) -> Imported:
    """`source` is left for the child in a file. The route `fx` takes any arguments, and the others JSON's."""
    start: Callable[[list[Any], int], int] = _fork if route == "fx" else _spawn
    with tempfile.TemporaryDirectory(prefix="mlir-jit-") as name, open(Path(name, "log"), "w+b") as log:
        folder = Path(name)
        if source is not None:
            (folder / external.SOURCE).write_bytes(source)
        status = start([route, name, *arguments], log.fileno())
        log.seek(0)
        said = log.read().decode(errors="replace").strip()
        if not (folder / external.ANSWER).exists():
            how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            raise CompileError(f"{origin}: the importer crashed ({how})\n{said[:2000]}".strip())
        record = json.loads((folder / external.ANSWER).read_bytes())
        if refusal := record.get("refusal"):
            raise CompileError(origin + (refusal[1:] if refusal.startswith("-:") else f": {refusal}"))
        weights = _weights(folder / external.WEIGHTS, record.pop("weights", {}))
        return Imported((folder / external.MODULE).read_text(encoding="utf-8"), weights, record)
