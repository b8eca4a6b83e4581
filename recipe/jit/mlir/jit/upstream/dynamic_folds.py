"""Upstream folds `x - x` and its like to a constant even where the sizes are dynamic, and no such constant is valid."""

from mlir import ir

from ..core.editing import walk
from ..core.steps import Lowering
from . import screens

_MARK = "jit.unfolded"


def to_linalg(lowering: Lowering) -> None:
    """Converts elementwise ops. The conversion folds first, so it must not see that two operands are the same."""
    for op in walk(lowering.module.operation, "arith."):
        type = op.operands[1].type if len(op.operands) == 2 else None
        if isinstance(type, ir.RankedTensorType) and not type.has_static_shape and type.encoding is None:
            op.operands[1] = screens.put(op, _MARK, op.operands[1])
    lowering.passes("Elementwise ops to linalg", "convert-elementwise-to-linalg")
    screens.remove(lowering.module, _MARK)
