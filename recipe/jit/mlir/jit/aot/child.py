"""Ask a child process (worker.py) for what LLVM cannot be trusted to do quietly."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

from mlir._mlir_libs import _mlirExecutionEngine

from .features import Architecture


class Refusal(RuntimeError):
    """What LLVM said as it ended the child."""


class Answer(NamedTuple):
    value: Any
    printed: str


def ask(architecture: Architecture, cpu: str, method: str, *arguments: object) -> Answer:
    """Calls a method of the worker's `Machine`. The operating system is always this machine's."""
    triple = f"{architecture.name}-{'apple-macosx11' if sys.platform == 'darwin' else 'unknown-linux-gnu'}"
    request = json.dumps([[architecture.backend, triple, cpu], method, arguments]).encode()
    worker = Path(__file__).with_name("worker.py")
    command = [sys.executable, "-I", "-S", str(worker), _mlirExecutionEngine.__file__]
    done = subprocess.run(command, input=request, capture_output=True, check=False)
    printed = done.stderr.decode(errors="replace").strip()
    if done.returncode:
        raise Refusal(printed.removeprefix("LLVM ERROR: ")[:2000] or f"LLVM ended with the status {done.returncode}")
    return Answer(json.loads(done.stdout), printed)
