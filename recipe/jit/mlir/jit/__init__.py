"""Compile MLIR for this machine, and call it with NumPy arrays.

y = jit.compile(source).predict(x, w)
"""

from typing import Literal

from mlir import ir

from . import lowering
from .backend import entries
from .calling.function import Function
from .calling.program import Program
from .core import signature
from .core.steps import Lowering, Step
from .errors import CompileError, ExecutionError
from .importers.source import Source, read

__all__ = ["CompileError", "ExecutionError", "Function", "Program", "Step", "compile"]

_MOST_THREADS = 1024


def compile(
    source: Source, *, target: Literal["cpu", "cuda", "vulkan"] = "cpu", threads: int = 1, pipeline: str | None = None
) -> Program:
    """Compiles MLIR text, bytecode, a file or a module, which is left unchanged.

    `threads` is how many threads one call may use. `pipeline` replaces the built-in lowering: a pass pipeline that
    ends in the LLVM dialect. With a GPU as the `target`, linalg ops and the gpu dialect's kernels run there.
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
    state = Lowering(*read(source))
    with state.module.context, ir.Location.unknown():
        signatures = [signature.read(function) for function in signature.public_functions(state.module)]
        if not signatures:
            raise CompileError(f"{state.origin}: there is no public func.func with a body in the top-level module")
        if target != "cpu":
            from . import gpu

            symbols = gpu.lower(state, target)
        else:
            symbols = lowering.lower(state, threads) if pipeline is None else lowering.lower_with(state, pipeline)
        entries.add(state.module, signatures, symbols)
    return Program(state, signatures)
