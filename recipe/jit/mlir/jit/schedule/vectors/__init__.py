"""Write loop nests as vector code. What this leaves becomes scalar loops, for LLVM's vectoriser.

LLVM's vectoriser takes only an innermost loop, ends each row with scalar code, and uses half of a register on many
processors. It cannot keep a window's maximum in a register, search a row, or transpose.
"""

from mlir import ir

from ...core.editing import body, definitions, symbol, walk
from ...core.structured import maps_of, outputs
from ...core.terms import before
from ...targets import Family
from ..nests import OF_TENSORS, PREFIX
from . import elementwise, reductions
from .loops import unless_empty
from .nest import read


def _is_independent(op: ir.Operation, function: ir.Operation) -> bool:
    """Whether no turn reads what another writes. That holds of tensors, but the source's memrefs may overlap."""
    if OF_TENSORS in op.attributes:
        return True
    marks = ir.ArrayAttr(function.attributes["arg_attrs"])
    alone = [x for x, mark in zip(body(function).arguments, marks, strict=True) if "llvm.noalias" in ir.DictAttr(mark)]
    loaded = [load.operands[0] for load in walk(op, "memref.load")]
    uses = list(zip(op.operands, maps_of(op), strict=True))
    return all(x in alone and x not in loaded and len({map for y, map in uses if y == x}) == 1 for x in outputs(op))


def write(module: ir.Module, family: Family) -> None:
    for function in definitions(module, "func.func"):
        for op in walk(function, "linalg.generic") if symbol(function).startswith(PREFIX) else ():
            with before(op):
                nest = read(op, family.bits) if _is_independent(op, function) else None
                if nest is None or (code := (reductions if nest.reduced else elementwise).choose(nest)) is None:
                    continue
                with unless_empty(nest):
                    code()
            op.erase()
