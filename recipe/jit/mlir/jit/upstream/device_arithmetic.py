"""Arithmetic and loops that upstream's way to a GPU gets wrong."""

from collections.abc import Sequence
from functools import partial

from mlir import ir

from ..core.editing import replace, walk
from ..core.formulas import by_lane, substitute
from ..core.steps import Lowering
from ..core.terms import Term, before, integer

_OF_BOOLEANS = {f"arith.{name}" for name in ("andi", "ori", "xori", "select", "extsi", "extui", "trunci", "constant")}
_UNSIGNED = {f"arith.{name}" for name in ("divui", "remui", "shli", "shrui", "uitofp", "index_castui")}


def remainder(a: Term, b: Term) -> Term:
    """Upstream takes a dividend for positive if it equals its absolute value, as the lowest integer does."""
    size = abs(a) % abs(b)
    return (a < 0).choose(-size, size)


def order_zeros(module: ir.Module) -> None:
    """arith-expand gives either zero as the maximum or minimum of 0 and -0."""

    def rule(op: ir.Operation, a: Term, b: Term) -> Term | Sequence[Term] | None:
        if isinstance(a.type, ir.VectorType) and a.type.scalable:
            return None
        return by_lane(partial(_extreme, greatest=op.name == "arith.maximumf"))(op, a, b)

    substitute(module, dict.fromkeys(("arith.maximumf", "arith.minimumf"), rule))


def _extreme(a: Term, b: Term, *, greatest: bool) -> Term:
    a_wins = a.equals(b).choose(a.bits >= 0 if greatest else a.bits < 0, a > b if greatest else a < b)
    return (a_wins | a.compare("une", a)).choose(a, b)


def widen_booleans(module: ir.Module) -> None:
    """SPIR-V has only logic on booleans, and upstream gives them to its integer ops all the same."""
    boolean, wide = integer(1), integer(32)
    for op in walk(module.operation, "arith.", "math.absi"):
        operands = [n for n, value in enumerate(op.operands) if value.type == boolean]
        narrowed = len(op.results) == 1 and op.result.type == boolean and not op.name.startswith("arith.cmp")
        if op.name in _OF_BOOLEANS or len(op.results) != 1 or not (operands or narrowed):
            continue
        with before(op):
            for n in operands:
                op.operands[n] = Term(op.operands[n]).cast("extui" if op.name in _UNSIGNED else "extsi", wide).value
            if narrowed:
                result = op.clone().operation.result
                result.set_type(wide)
                replace(op, [Term(result).cast("trunci", boolean).value])


def set_loop_results(device: Lowering) -> None:
    """In SPIR-V, the results of an scf.for that makes no turn are never set. Those of an scf.while are."""
    device.passes("Give the kernels one kind of loop", "scf-for-to-while")
