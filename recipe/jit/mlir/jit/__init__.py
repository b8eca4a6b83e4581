"""Compile MLIR for this machine, and call it with NumPy arrays.

y = jit.compile(source).predict(x, w)
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from mlir import ir

from . import lowering
from .backend import entries
from .calling import host
from .calling.function import Function
from .calling.program import Program
from .core import gate, signature
from .core.steps import Lowering, Step
from .errors import CompileError, ExecutionError, explain
from .importers import limits, names
from .importers.source import Source, read
from .upstream import declarations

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
    with gate.visit():
        limits.check_source(source)
        state = Lowering(*_read(source))
        with _refusing(state), state.module.context, ir.Location.unknown():
            limits.check_module(state.module, state.origin)
            signatures = [signature.read(function) for function in signature.public_functions(state.module)]
            if not signatures:
                raise CompileError(f"{state.origin}: there is no public func.func with a body in the top-level module")
            declarations.set_apart(state.module)
            if target != "cpu":
                from . import gpu

                symbols = gpu.lower(state, target)
            else:
                symbols = lowering.lower(state, threads) if pipeline is None else lowering.lower_with(state, pipeline)
            limits.check_globals(state.module, state.origin)
            entries.add(state.module, signatures, symbols, state.callbacks)
            return Program(state, signatures)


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


@contextmanager
def _refusing(state: Lowering) -> Iterator[None]:
    """Whatever goes wrong with a program is a CompileError. What goes wrong with the machine is left as it is."""
    try:
        yield
    except CompileError as error:
        error.args = (state.attribute(str(error)),)
        raise
    except ir.MLIRError as error:
        raise CompileError(state.attribute(explain(error, state.origin))) from error
    except (ArithmeticError, AssertionError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
        step = f' after the step "{state.steps[-1].title}"' if state.steps else ""
        raise CompileError(f"{state.origin}: cannot be lowered{step}: {str(error)[:2000]}") from error
