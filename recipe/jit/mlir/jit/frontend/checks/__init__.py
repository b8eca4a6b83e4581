"""Check each index, slice, size and divisor that is not proved safe, so that no argument can make an op overrun.

rules.py walks a function and has the table of rules. A rule reads its op's integers as terms (values.py, terms.py), and
says what must hold of them. checker.py drops what follows from the known facts (facts.py), moves what it can before the
loops (hoisting.py), and writes a `cf.assert` for the rest (writing.py). lifting.py then takes the assertions on data
out of the ops that are to be fused or run in parallel.
"""

from collections.abc import Iterator
from functools import partial

from mlir import ir

from ...core.editing import walk
from ...core.signature import public_functions
from ...errors import place
from ..sizes import Blame
from . import promises, rules
from .checker import Checker
from .reading import indexing_maps, parent

Names = dict[ir.Attribute, set[str]]
"""Of the ops at each location."""

_FUNCTIONS = ("func.func", "async.func", "gpu.func", "llvm.func")
_WITH_OWN_BODY = ("linalg.generic", "linalg.map", "linalg.reduce")
COMPOUNDS = ("linalg.pack", "linalg.unpack", "linalg.softmax", "tensor.scatter")


def names(module: ir.Module) -> Names:
    """Taken before ops are lowered to others, so that a message can name the one that the user wrote."""
    found: Names = {}
    for op in walk(module.operation):
        found.setdefault(op.location.attr, set()).add(op.name)
    return found


def _describe(origin: str, written: Names, op: ir.Operation) -> str:
    if op.name not in _FUNCTIONS and indexing_maps(parent(op)) and parent(op).name not in _WITH_OWN_BODY:
        op = parent(op)
    there = written.get(op.location.attr, set())
    return f"'{next(iter(there)) if len(there) == 1 else op.name}' at {place(op.location, origin)}"


def _functions(module: ir.Module, origin: str, written: Names) -> Iterator[Checker]:
    public = set(public_functions(module))
    for function in walk(module.operation, *_FUNCTIONS):
        if function.name in _FUNCTIONS and len(function.regions[0].blocks):
            yield Checker(
                function, partial(_describe, origin, written), Blame(function) if function in public else None
            )


def add(module: ir.Module, origin: str, written: Names, vector_bits: int, builtin: bool = True) -> None:
    """`builtin` says that our own passes follow, the first of which lowers affine ops.

    Only then are a GPU's kernels checked, and is a size that equals an earlier one replaced by it.
    """
    for check in _functions(module, origin, written):
        check.vector_bits = vector_bits
        promises.withdraw(check.op)
        rules.apply(check, builtin)


def add_to_compounds(module: ir.Module, origin: str) -> None:
    """The ops that these are decomposed into assume less than they do."""
    for check in _functions(module, origin, {}):
        for op in walk(check.op, *COMPOUNDS):
            check.op = op
            with check.facts.scope():
                rules.RULES[op.name](check, op)
