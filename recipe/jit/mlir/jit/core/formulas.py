"""Replace ops by formulas, which are functions of terms."""

import re
from collections.abc import Callable, Mapping, Sequence

from mlir import ir

from .editing import replace, walk
from .terms import Term, before, emit, is_sparse, lanes

Rule = Callable[..., Term | Sequence[Term] | None]
"""Takes an op and a term for each operand, and writes before the op. Gives its results, or None to keep it."""

_CONTRACTION = re.compile(r"linalg\..*(matmul|matvec|vecmat|mmt4d|dot|contract).*")


def substitute(module: ir.Module, rules: Mapping[str, Rule]) -> bool:
    """Gives whether an op was replaced."""
    ops = [op for op in walk(module.operation, *rules) if op.name in rules]
    sparse, changed = bool(ops) and any(map(is_sparse, _linalg_operands(module))), False
    for op in ops:
        # The sparsifier must understand a body, and a named contraction's verifier looks for its product and sum.
        owner = "" if op.parent is None else op.parent.name
        if (sparse and owner.startswith("linalg.")) or _CONTRACTION.fullmatch(owner):
            continue
        with before(op):
            results = rules[op.name](op, *map(Term, op.operands))
        if results is not None:
            replace(op, [term.value for term in ([results] if isinstance(results, Term) else results)])
            changed = True
    return changed


def _linalg_operands(module: ir.Module) -> list[ir.Value]:
    return [value for op in walk(module.operation, "linalg.") for value in op.operands]


def by_lane(formula: Callable[..., Term]) -> Rule:
    """The rule for an op with one result, from a formula that takes only scalars."""

    def rule(op: ir.Operation, *operands: Term) -> list[Term]:
        type = op.result.type
        results = [formula(*terms) for terms in zip(*map(lanes, operands), strict=True)]
        return emit("vector.from_elements", results, type) if isinstance(type, ir.VectorType) else results

    return rule
