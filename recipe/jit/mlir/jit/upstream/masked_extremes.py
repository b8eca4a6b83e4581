"""Upstream fills the masked lanes of a maximum with the negative number nearest to 0, and of a minimum with no inf."""

import math

from mlir import ir

from ..core.editing import replace, walk
from ..core.terms import Term, before

_NEUTRAL = {"maximumf": -math.inf, "minimumf": math.inf}


def unmask(module: ir.Module) -> bool:
    changed = False
    for op in walk(module.operation, "vector.reduction", "vector.multi_reduction"):
        mask = op.parent
        if mask is None or mask.name != "vector.mask":
            continue
        for kind, neutral in _NEUTRAL.items():
            if op.attributes["kind"] == ir.Attribute.parse(f"#vector.kind<{kind}>"):
                with before(mask):
                    op.operands[0] = Term(mask.operands[0]).choose(Term(op.operands[0]), neutral).value
                op.move_before(mask)
                replace(mask, [op.result])
                changed = True
    return changed
