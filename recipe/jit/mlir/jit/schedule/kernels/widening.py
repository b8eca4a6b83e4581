"""Write a scalar body on vectors.

Arithmetic in i64 between values of i32, as in a rescale, is done on the even lanes and on the odd ones. Those are
already the halves of 64-bit lanes, so no element has to cross a register.
"""

from collections.abc import Sequence

from mlir import ir

from ...core.editing import attributes_of
from ...core.terms import Term, emit, integer

_INWARD = ("arith.extsi", "arith.extui")


def _stays_within_words(ops: Sequence[ir.Operation], edges: Sequence[ir.Value]) -> bool:
    """Whether each i64 comes from i32 and goes back to it."""
    word, long = integer(32), integer(64)
    for op in ops:
        types = {value.type for value in (*op.operands, *op.results)}
        if long in types and types != ({long, word} if op.name in (*_INWARD, "arith.trunci") else {long}):
            return False
    return all(value.type != long for value in edges)


def _halves(op: ir.Operation, x: Term, lanes: int) -> list[Term]:
    (pairs,) = emit("vector.bitcast", [x], ir.VectorType.get([lanes // 2], integer(64)))
    shift = "arith.shrsi" if op.name == "arith.extsi" else "arith.shrui"
    return [(pairs << 32).apply(shift, 32), pairs.apply(shift, 32)]


def _interleaved(halves: Sequence[Term], lanes: int) -> Term:
    type = ir.VectorType.get([lanes], integer(32))
    mask = ir.DenseI64ArrayAttr.get([lane + start for lane in range(0, lanes, 2) for start in (0, lanes)])
    return emit("vector.shuffle", [emit("vector.bitcast", [half], type)[0] for half in halves], type, mask=mask)[0]


def widen(
    ops: Sequence[ir.Operation], given: dict[ir.Value, ir.Value], wanted: Sequence[ir.Value], lanes: int
) -> list[ir.Value]:
    """Writes `ops` at the current insertion point, on the vectors that `given` has for their inputs."""
    splits = lanes % 2 == 0 and _stays_within_words(ops, [*given, *wanted])
    parts = {value: [Term(vector)] for value, vector in given.items()}
    for op in ops:
        inputs = [parts[value] for value in op.operands]
        count = 2 if splits and op.results[0].type == integer(64) else 1
        with op.location:
            if count == 2 and op.name in _INWARD:
                parts[op.result] = _halves(op, inputs[0][0], lanes)
                continue
            if count == 1 and any(len(each) == 2 for each in inputs):
                parts[op.result] = [_interleaved(inputs[0], lanes)]
                continue
            types = [ir.VectorType.get([lanes // count], type) for type in op.results.types]
            attributes = attributes_of(op)
            if op.name == "arith.constant":
                attributes["value"] = ir.DenseElementsAttr.get_splat(types[0], attributes["value"])
            made = [emit(op.name, [each[n] for each in inputs], *types, **attributes) for n in range(count)]
        parts.update((result, [each[n] for each in made]) for n, result in enumerate(op.results))
    return [parts[value][0].value for value in wanted]
