"""The order of the stages for the CPU. Nothing here knows how the result is called."""

import re

from . import frontend, schedule
from .backend import buffers, entries, llvm, temporaries
from .core.editing import symbol
from .core.signature import public_functions
from .core.steps import Lowering
from .errors import CompileError
from .frontend import arithmetic, checks, preparing

_CHECKS = "lower-affine, convert-scf-to-cf, convert-vector-to-llvm, convert-to-llvm, reconcile-unrealized-casts"


def lower(lowering: Lowering, threads: int) -> list[str]:
    """Gives the new symbols of the public functions, in order."""
    symbols = frontend.to_linalg(lowering, parallel=threads > 1)
    arithmetic.widen_long_sums(lowering)
    if lowering.find("async."):
        threads = 1  # a task that waited for more tasks could starve the pool
    if any(map(buffers.is_sparse, lowering.find())):
        kernels = {}
        buffers.sparsify(lowering)
    else:
        kernels = schedule.on_tensors(lowering, threads)
        buffers.bufferize(lowering)
    schedule.on_buffers(lowering, kernels, threads)
    llvm.to_loops(lowering)
    schedule.on_loops(lowering, threads)
    lowering.rewrite("Put temporary buffers in the workspace", temporaries.mark, entries.PREPARE)
    llvm.to_llvm(lowering)
    return symbols


def _split(pipeline: str) -> list[str]:
    """Into the passes that run on the whole module."""
    text = pipeline.strip()
    if text.startswith(("builtin.module(", "any(")) and text.endswith(")"):
        text = text.partition("(")[2][:-1]
    passes, depth = [""], 0
    for token in re.findall(r"""'[^']*'|"[^"]*"|.""", text, re.DOTALL):
        depth += (token in "({[") - (token in ")}]")
        if token == "," and not depth:
            passes.append("")
        else:
            passes[-1] += token
    return passes


def lower_with(lowering: Lowering, pipeline: str) -> list[str]:
    """As `lower`, with the user's passes."""
    names = [symbol(function) for function in public_functions(lowering.module)]
    written = checks.names(lowering.module)
    lowering.rewrite("Keep tensor arguments from being written", preparing.protect_arguments)
    # There are no rules for TOSA's ops, so the checks wait for what those become.
    passes = _split(pipeline)
    cut = max((n + 1 for n, text in enumerate(passes) if "tosa-to-" in text), default=0)
    if cut:
        lowering.passes("Your pipeline, while it lowers TOSA", ", ".join(passes[:cut]))
    theirs = {op.name for op in lowering.find()}
    bits = lowering.family.bits
    lowering.rewrite("Check indices, sizes and divisors", checks.add, lowering.origin, written, bits, False)
    frontend.secure(lowering, parallel=True)
    ours = {op.name for op in lowering.find()} - theirs
    lowering.passes("Your pipeline", ", ".join(passes[cut:]))
    preparing.drop_scripts(lowering.module)
    if any(op.name in ours or op.name == "cf.assert" for op in lowering.find()):
        lowering.passes("Lower the checks", _CHECKS)
    llvm.finish(lowering)
    renamed = preparing.rename_functions(lowering.module)
    if lost := [name for name in names if name not in renamed]:
        raise CompileError(f"{lowering.origin}: the pipeline removed or renamed the function {lost[0]!r}")
    return [renamed[name] for name in names]
