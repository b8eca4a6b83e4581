"""Restate the index dialect in arith, so that its ops are checked and lowered as arith's are."""

from mlir import ir

from ..core.editing import replace, walk
from ..core.terms import INTEGER_PREDICATES, Term, before, constant, emit, integer


def to_arith(module: ir.Module) -> None:
    for op in walk(module.operation, "index."):
        with before(op):
            replace(op, [_restate(op, op.name.removeprefix("index."), [Term(value) for value in op.operands]).value])


def _restate(op: ir.Operation, name: str, operands: list[Term]) -> Term:
    if name in ("constant", "bool.constant"):
        return emit("arith.constant", [], op.result.type, value=op.attributes["value"])[0]
    if name == "sizeof":
        return constant(64)
    if name == "cmp":
        predicates = {ir.Attribute.parse(f"#index<cmp_predicate {each}>"): each for each in INTEGER_PREDICATES}
        return operands[0].compare(predicates[op.attributes["pred"]], operands[1])
    if name in ("casts", "castu"):
        # Unlike arith, this dialect also takes signed and unsigned types.
        source, target = (
            integer(t.width) if isinstance(t, ir.IntegerType) else t for t in (operands[0].type, op.result.type)
        )
        operand = _as(operands[0], source)
        return _as(operand.cast("index_cast" if name == "casts" else "index_castui", target), op.result.type)
    return operands[0].apply(f"arith.{name}i", operands[1])


def _as(term: Term, type: ir.Type) -> Term:
    return term if term.type == type else emit("builtin.unrealized_conversion_cast", [term], type)[0]
