"""Give each consumer its own copy of an op that is cheaper to repeat than to store. Fusion takes only those."""

from mlir import ir

from ..core.editing import body, children, clone, users, walk
from ..core.structured import is_read, maps_of, outputs, reductions

_WIDENINGS = (["arith.extf"], ["arith.extsi"], ["arith.extui"])
_COUNTERS = (["linalg.index", "arith.index_cast"],)


def _is_cheap(op: ir.Operation) -> bool:
    """Such as the f64 copy from which torch-mlir takes a variance, or the numbers of the channels in a lookup."""
    if len(op.results) != 1 or reductions(op) or is_read(op, -1) or not all(map.is_permutation for map in maps_of(op)):
        return False
    names = [inner.name for inner in children(body(op))[:-1]]
    return names in {1: _COUNTERS, 2: _WIDENINGS}.get(len(op.operands), ())


def duplicate(module: ir.Module) -> None:
    for op in filter(_is_cheap, walk(module.operation, "linalg.generic")):
        uses = [(use.owner.operation, use.operand_number) for use in op.result.uses]
        for user, position in uses if len(uses) > 1 else ():
            if user.name == "linalg.generic" and op.result not in outputs(user):
                user.operands[position] = clone(op, op, {}).result
        if uses and not users(op.result):
            op.erase()
