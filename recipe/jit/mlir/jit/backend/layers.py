"""Which layer of the model, or line of the source, an op serves: for the timers of a profile, and for perf."""

import os
from collections.abc import Iterator

from mlir import ir

from ..core.editing import body, call, callee, children, definitions, insert, link, symbol, walk
from ..core.signature import public_functions
from ..core.steps import Lowering
from ..errors import name_of, parts, place
from . import graphs

MARK = "jit.enter_layer"
TIMES = "jit.times"
"""The words that runtime/layers.mlir describes. The layers count from 1, and 0 is the time between calls."""

_WORK = ("func.call", "linalg.", "memref.copy")
_SEQUENTIAL = ("scf.for", "scf.while", "scf.if", "scf.index_switch", "scf.execute_region", "memref.alloca_scope")
_PARALLEL = ("scf.parallel", "scf.forall", "async.execute", "async.func")
_SLOW = (*_WORK, *_SEQUENTIAL, *_PARALLEL, "llvm.call", "async.await")
_GENERATED = ("jit.contract", "jit.nest", "jit.shared", "jit.update", "jit.part", "jit.border")
_REST = "(other)"


class _Names:
    def __init__(self, lowering: Lowering) -> None:
        self.origin = lowering.origin
        self.ops: dict[ir.Attribute, str] = {}
        """The outermost op that the user wrote at each location."""
        for location, name in reversed(lowering.sources):
            self.ops.update((part.attr, name) for part in parts(location) if part.is_a_file() or part.is_a_name())

    def of(self, op: ir.Operation) -> str:
        """Nothing for an op that a lowering wrote as text, which has a place in that text."""
        own = [part for part in parts(op.location) if part.attr in self.ops]
        for part in own:
            if part.is_a_name():
                return name_of(part)
        if not own:
            return ""
        return f"{os.path.basename(place(own[0], self.origin).rpartition(':')[0])} {self.ops[own[0].attr]}"


def _stretches(block: ir.Block, names: _Names, around: str) -> Iterator[tuple[ir.Operation, str]]:
    """The ops at which another layer begins. A loop of scalar ops is timed whole, so that it stays as fast."""
    running = None
    for op in children(block):
        if op.name in _SEQUENTIAL and walk(op, *_WORK):
            name = names.of(op) or around
            yield op, name
            for inner in (inner for region in op.regions for inner in region):
                yield from _stretches(inner, names, name)
            running = None
        elif op.name.startswith(_SLOW) and (name := names.of(op) or running or around) != running:
            yield op, (running := name)
        if op.name == "func.call" and not callee(op).startswith("jit."):
            running = None  # it has marks of its own


def _timed(lowering: Lowering) -> list[ir.Operation]:
    """The source's functions, but for those that other threads may run. The timers belong to the calling thread."""
    functions = {symbol(op): op for op in definitions(lowering.module, "func.func")}

    def callees(op: ir.Operation) -> list[str]:
        return [name for name in map(callee, walk(op, "func.call")) if name in functions]

    starts = [name for op in lowering.find(*_PARALLEL) for name in callees(op)]
    shared = set(graphs.search({name: callees(op) for name, op in functions.items()}, starts)[0])
    return [op for name, op in functions.items() if name not in shared and not name.startswith("jit.")]


def add_marks(lowering: Lowering) -> list[str]:
    """Gives the names of the layers, in order."""
    names, numbers, word = _Names(lowering), dict[str, int](), ir.IntegerType.get_signless(64)
    marks: list[tuple[ir.Operation, str | None]] = []
    public = public_functions(lowering.module)
    for function in _timed(lowering):
        marks += [(children(body(function))[0], _REST)] * (function in public)
        for block in function.regions[0]:
            marks += _stretches(block, names, _REST)
        marks += [(op, None) for op in walk(function, "func.return") if function in public]
    for op, name in marks:
        number = 0 if name is None else numbers.setdefault(name, len(numbers) + 1)
        call(op, MARK, [insert(op, "arith.constant", [], word, value=ir.IntegerAttr.get(word, number)).result])
    link(lowering.module, f"func.func private @{MARK}(i64)")
    return list(numbers)


def served(lowering: Lowering) -> dict[str, list[str]]:
    """The layers that call each of the lowering's own functions. Equal layers share one."""
    names, found = _Names(lowering), dict[str, dict[str, None]]()
    # A function is added after those that call it.
    for function in definitions(lowering.module, "llvm.func"):
        inherited = found.get(symbol(function))
        for op in walk(function, "llvm.call"):
            if callee(op).startswith(_GENERATED):
                found.setdefault(callee(op), {}).update(inherited or dict.fromkeys(filter(None, [names.of(op)])))
    return {name: list(layers) for name, layers in found.items()}
