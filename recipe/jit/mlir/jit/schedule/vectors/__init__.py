"""Write loop nests as vector code. What this leaves becomes scalar loops, for LLVM's vectoriser.

LLVM's vectoriser takes only an innermost loop, ends each row with scalar code, and uses half of a register on many
processors. It cannot keep a window's maximum in a register, search a row, or transpose.
"""

from mlir import ir

from ...core.editing import definitions, symbol, walk
from ...core.terms import before
from ...targets import Family
from ..nests import INDEPENDENT, PREFIX
from . import elementwise, reductions
from .loops import unless_empty
from .nest import read


def write(module: ir.Module, family: Family) -> None:
    for function in definitions(module, "func.func"):
        for op in walk(function, "linalg.generic") if symbol(function).startswith(PREFIX) else ():
            with before(op):
                nest = read(op, family.bits) if INDEPENDENT in op.attributes else None
                if nest is None or (code := (reductions if nest.reduced else elementwise).choose(nest)) is None:
                    continue
                with unless_empty(nest):
                    code()
            op.erase()
