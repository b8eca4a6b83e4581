"""Ops that choose by an index, restated with comparisons where upstream's lowering mishandles the index."""

from mlir import ir

from ..core import indices
from ..core.editing import insert, replace, walk


def number_cases(module: ir.Module) -> None:
    """Upstream cuts the argument and the cases of a switch to 32 bits. Their ordinals fit."""
    for op in walk(module.operation, "scf.index_switch"):
        cases = indices.numbers(op, "cases")
        ordinal = indices.constant(op, len(cases))
        for position, case in enumerate(cases):
            ordinal = indices.choose(op, op.operands[0], case, indices.constant(op, position), ordinal)
        op.operands[0] = ordinal
        op.attributes["cases"] = ir.DenseI64ArrayAttr.get(list(range(len(cases))))


def fix_rows(module: ir.Module) -> None:
    """Only the last axis of a vector can have a dynamic position. Upstream lowers no other."""
    pending = [op for op in walk(module.operation, "vector.") if op.name in ("vector.extract", "vector.insert")]
    gap = ir.ShapedType.get_dynamic_size()
    while pending:
        op = pending.pop()
        at, positions = 1 + (op.name == "vector.insert"), indices.numbers(op, "static_position")
        rows = ir.VectorType(op.operands[at - 1].type).shape[:-1]
        axis = next((n for n, each in enumerate(positions[: len(rows)]) if each == gap), None)
        if axis is None:
            continue
        results: list[ir.Value] = []
        operands = list(op.operands)
        index = operands.pop(at)
        for row in range(rows[axis]):
            fixed = ir.DenseI64ArrayAttr.get([*positions[:axis], row, *positions[axis + 1 :]])
            pending.append(insert(op, op.name, operands, op.result.type, static_position=fixed))
            results.append(
                indices.choose(op, index, row, pending[-1].result, results[-1]) if row else pending[-1].result
            )
        replace(op, results[-1:])
