"""Compile MLIR for this machine, and call it with NumPy arrays.

y = jit.compile(source).predict(x, w)
y = jit.load("model.onnx")(x)
"""

import io
import os
from collections.abc import Mapping
from typing import Any, Literal

from mlir import ir

from . import building, options
from .cache import Cache, cached
from .calling import host
from .calling.function import Function
from .calling.profile import Layer, Profile
from .calling.program import Program
from .core import gate
from .core.steps import Step
from .errors import CompileError, ExecutionError
from .importers import child, foreign, limits, names
from .importers.source import Source, read
from .models import Model, load

__all__ = [
    "CompileError",
    "ExecutionError",
    "Function",
    "Layer",
    "Model",
    "Profile",
    "Program",
    "Step",
    "compile",
    "load",
]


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

    The module may be another MLIR's. The torch and stablehlo dialects go through torch-mlir.

    `threads` is how many threads one call may use. `pipeline` replaces the built-in lowering: a pass pipeline that
    ends in the LLVM dialect. With a GPU as the `target`, linalg ops and the gpu dialect's kernels run there.

    `weights` has a NumPy array for each `dense_resource<NAME>` that has no data in the source. The program does not
    refer to them afterwards. `cache` keeps the program on disk for other processes: True, or a folder.
    """
    options.check(target, threads, pipeline)
    if not isinstance(weights, Mapping | None):
        raise TypeError(f"weights must be a mapping from names to NumPy arrays, not {type(weights).__name__}")
    source = foreign.text_of(source) or source

    def build() -> tuple[Program, None]:
        with gate.visit():
            limits.check_source(source)
            return building.build(*_read(source), weights or {}, target, threads, pipeline), None

    # Messages name the file.
    name = os.fspath(source) if isinstance(source, os.PathLike) else None
    importer = child.versions("text") if cache else None
    return cached(cache, ["compile", source, name, importer, weights or {}, target, threads, pipeline], build)[0]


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
