"""Find the accumulators in the body of a linalg op, and give them and their terms a wider type."""

from collections.abc import Collection

from mlir import ir

from ...core.editing import body, children, insert, producer, replace, walk

Slot = tuple[ir.Operation, int]
"""An op and the position of an operand."""

_ACCUMULATING = ("arith.addf", "arith.subf", "arith.mulf", "math.fma")
_CASTS = ("arith.extf", "arith.truncf")
_CONTINUOUS = ("absf", "exp", "exp2", "expm1", "fpowi", "log", "log1p", "log2", "powf", "rsqrt", "sqrt", "tanh")
STEPS = (*_ACCUMULATING, "arith.divf", "arith.negf", "arith.select", "scf.if", *(f"math.{f}" for f in _CONTINUOUS))
"""What gives about the same in a wider type."""


def _values(op: ir.Operation) -> list[ir.Value]:
    """Those that are computed in `op`, each after those that it is computed from."""
    ops = (inner for region in op.regions for block in region for inner in children(block))
    return [value for inner in ops for value in (*_values(inner), *inner.results)]


class Body:
    def __init__(self, op: ir.Operation) -> None:
        self.op, self.end = op, children(body(op))[-1]
        self.inside = _values(op)
        self.accumulators = list(body(op).arguments)[len(body(op).arguments) - len(self.end.operands) :]

    def _sources(self, value: ir.Value, names: Collection[str]) -> list[Slot]:
        """The floats that `value` is computed from, if by one of `names`."""
        op = producer(value)
        if op is None or op.name not in names:
            return []
        if op.name == "scf.if":
            return [(children(region.blocks[0])[-1], ir.OpResult(value).result_number) for region in op.regions]
        return [(op, n) for n, operand in enumerate(op.operands) if isinstance(operand.type, ir.FloatType)]

    def carried(self, output: int) -> set[ir.Value]:
        """The values on the way from an accumulator to its next value, if that adds to it or multiplies it."""
        names, reached = (*STEPS, *_CASTS), set[ir.Value]([self.accumulators[output]])
        for value in self.inside:
            if any(op.operands[n] in reached for op, n in self._sources(value, names)):
                reached.add(value)
        way = self._behind({self.end.operands[output]}, names) & reached
        return way if any((op := producer(value)) is not None and op.name in _ACCUMULATING for value in way) else set()

    def _behind(self, values: set[ir.Value], names: Collection[str]) -> set[ir.Value]:
        found = set(values)
        for value in reversed(self.inside):
            if value in found:
                found.update(op.operands[n] for op, n in self._sources(value, names))
        return found

    def widen(self, outputs: list[int], wide: ir.Type) -> None:
        """A product that feeds an accumulator is widened too. Its other users see it rounded."""
        types = {self.accumulators[output].type for output in outputs}
        values = {value for output in outputs for value in self.carried(output) if value.type in types}
        feeding = {op.operands[n] for value in values for op, n in self._sources(value, STEPS)}
        values |= {value for value in feeding & set(self.inside) if self._sources(value, ["arith.mulf"])}

        slots = [slot for value in self.inside if value in values for slot in self._sources(value, STEPS)]
        others = [(use.owner.operation, use.operand_number, value.type) for value in values for use in value.uses]
        for op, n in slots:
            if op.operands[n] not in values:
                op.operands[n] = insert(op, "arith.extf", [op.operands[n]], wide).result
        for value in values:
            value.set_type(wide)
        kept = {*slots, *((self.end, output) for output in outputs)}
        for op, n, narrow in others:
            if (op, n) not in kept and op.name != "arith.extf":
                op.operands[n] = insert(op, "arith.truncf", [op.operands[n]], narrow).result
        for cast in walk(self.op, *_CASTS):
            if cast.operands[0].type == cast.result.type:
                replace(cast, [cast.operands[0]])
