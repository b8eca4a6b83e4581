"""From a module and its weights to a program, and from what the cache keeps of a program to the program again."""

import ctypes
import gc
import io
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from mlir import ir

from . import weights
from .backend import layers
from .backend.entries import PREPARE
from .calling import code, objects, perf
from .calling.arguments import Array
from .calling.function import Function
from .calling.program import Image, Program
from .calling.store import Store
from .core import gate
from .core.signature import Signature
from .core.steps import Lowering
from .errors import ExecutionError
from .importers import limits
from .importers.source import new_context
from .plan import Plan, Target, refusing

for_cache = ContextVar("for_cache", default=False)
"""Whether the program that is being compiled will be stored, and so needs an object file."""

_OURS = {"builtin", "func", "arith", "math", "tensor", "memref", "linalg", "tosa", "scf", "cf", "affine", "vector"}
"""The usual dialects, which save making a context to ask."""
_LARGE = 1 << 20  # bytes of weights for which a compile takes far longer than a collection
_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)


def build(
    module: ir.Module, origin: str, given: Mapping[str, Any], target: Target, threads: int, pipeline: str | None
) -> Program:
    """`module` is changed. Use it within the gate."""
    state = Lowering(module, origin)
    with refusing(state), module.context, ir.Location.unknown():
        limits.check_module(module, origin)
        # The user's own passes may want to see the values.
        arrays = weights.take(module, given, origin, inline=pipeline is not None, host=target == "cpu")
        module.operation.write_bytecode(stream := io.BytesIO())
        context = module.context if _is_foreign(state) else None
    plan = Plan(stream.getvalue(), origin, target, threads, pipeline, context=context)
    del state
    # Work on constants that fails must fail the calls that need it, and only those.
    program = _attempt(plan, module, arrays) or _attempt(replace(plan, hoists=False), None, arrays)
    assert program is not None
    return program


def release(program: Program) -> None:
    """Gives back the compiler's memory. Cycles hold its context, and glibc would keep what is freed."""
    if program._image.store.memory.size < _LARGE:
        return
    gc.collect()
    if _trim is not None:
        _trim(0)


def _is_foreign(state: Lowering) -> bool:
    context = state.module.context
    dialects = {name.partition(".")[0]: name for _, name in state.sources if context.is_registered_operation(name)}
    return not dialects.keys() <= _OURS and not all(map(new_context().is_registered_operation, dialects.values()))


def _attempt(plan: Plan, module: ir.Module | None, arrays: Sequence[Array]) -> Program | None:
    with plan.lowered(module) as (lowering, signatures, data):
        store = Store.allocate(data)
        store.fill(arrays)
        image = Image(plan, signatures, store)
        if (for_cache.get() or perf.is_wanted()) and objects.is_possible(lowering):
            image = replace(image, object_file=objects.emit(lowering), layers=layers.served(lowering))
            loaded = _link(image, arrays)
        else:
            loaded = code.from_module(lowering, store.addresses(arrays), store)
        program = Program(image, loaded)
        prepares = PREPARE in ir.SymbolTable(lowering.module.operation)
    if prepares:
        release(program)
        try:
            Function(Signature(PREPARE, (), ()), loaded.entry(PREPARE), loaded)()
        except (ExecutionError, ValueError):
            return None
    return program


def _link(image: Image, arrays: Sequence[Array] = ()) -> code.Code:
    assert image.object_file is not None
    linked = objects.Linked(image.object_file, image.store.addresses(arrays))
    if perf.is_wanted():
        perf.announce(linked, image.layers)
    return code.own(linked, image.store)


def revive(image: Image) -> Program:
    """Its store is already prepared."""
    if image.object_file is not None:
        with gate.visit():
            return Program(image, _link(image))
    with image.plan.lowered(prepared=True) as (lowering, _, _):
        return Program(image, code.from_module(lowering, image.store.addresses(), image.store))
