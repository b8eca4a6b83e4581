"""Compile MLIR for this machine, and call it with NumPy arrays.

y = jit.compile(source).predict(x, w)
"""

import io
import os
from collections.abc import Mapping
from typing import Any, Literal

from mlir import ir

from . import building
from .cache import Cache, cached
from .calling import host
from .calling.function import Function
from .calling.profile import Layer, Profile
from .calling.program import Program
from .core import gate
from .core.steps import Step
from .errors import CompileError, ExecutionError
from .importers import limits, names
from .importers.source import Source, read

__all__ = ["CompileError", "ExecutionError", "Function", "Layer", "Profile", "Program", "Step", "compile"]

_MOST_THREADS = 1024


def compile(
    source: Source,
    *,
    target: Literal["cpu", "cuda", "vulkan"] = "cpu",
    threads: int = 1,
    pipeline: str | None = None,
    weights: Mapping[str, Any] | None = None,
    cache: Cache = False,
) -> Program:
    """Compiles MLIR text, bytecode, a file or a module, which is left unchanged.

    `threads` is how many threads one call may use. `pipeline` replaces the built-in lowering: a pass pipeline that
    ends in the LLVM dialect. With a GPU as the `target`, linalg ops and the gpu dialect's kernels run there.

    `weights` has a NumPy array for each `dense_resource<NAME>` that has no data in the source. The program does not
    refer to them afterwards. `cache` keeps the program on disk for other processes: True, or a folder.
    """
    if isinstance(threads, bool) or not isinstance(threads, int) or not 1 <= threads <= _MOST_THREADS:
        raise ValueError(f"threads must be an integer from 1 to {_MOST_THREADS}, not {threads!r}")
    if not isinstance(pipeline, str | None):
        raise TypeError(f"pipeline must be the text of a pass pipeline, not {type(pipeline).__name__}")
    if pipeline is not None and threads != 1:
        raise ValueError("threads applies to the built-in lowering, so it cannot be given with a pipeline")
    if target not in ("cpu", "cuda", "vulkan"):
        raise ValueError(f"target must be 'cpu', 'cuda' or 'vulkan', not {target!r}")
    if target != "cpu" and (pipeline is not None or threads != 1):
        raise ValueError(f"threads and pipeline apply to the CPU, so they cannot be given with target={target!r}")
    if not isinstance(weights, Mapping | None):
        raise TypeError(f"weights must be a mapping from names to NumPy arrays, not {type(weights).__name__}")

    def build() -> tuple[Program, None]:
        with gate.visit():
            limits.check_source(source)
            return building.build(*_read(source), weights or {}, target, threads, pipeline), None

    # Messages name the file.
    name = os.fspath(source) if isinstance(source, os.PathLike) else None
    return cached(cache, ["compile", source, name, weights or {}, target, threads, pipeline], build)[0]


def _read(source: Source) -> tuple[ir.Module, str]:
    if isinstance(source, ir.Module):
        names.check(source, "<source>")
    with names.reading():
        module, origin = read(_without_threads(source))
    if not isinstance(source, ir.Module):
        names.check(module, origin)
    return module, origin


def _without_threads(source: Source) -> Source:
    """In a forked child, a context's threads are gone, and a pass would wait for them. So a module gets a new one."""
    if not isinstance(source, ir.Module) or not host.forked():
        return source
    stream = io.BytesIO()
    source.operation.write_bytecode(stream)
    return stream.getvalue()
