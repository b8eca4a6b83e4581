"""Evaluate a nest's body. Each op is written as soon as the loops that it depends on have begun."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from mlir import ir

from ...core.editing import attributes_of
from ...core.terms import Term, emit
from .memory import Lanes, Size, index, plus
from .nest import Access, Loop, Nest, slope


@dataclass(frozen=True)
class Turn:
    """A place in the loops, with all that is known there. A value is a vector only if its lanes may differ."""

    nest: Nest
    at: dict[Loop, Size] = field(default_factory=dict)
    values: dict[ir.Value, Term] = field(default_factory=dict)
    along: Loop | None = None
    """The loop whose turns are the lanes, from the one in `at` on."""
    lanes: Lanes | None = None

    def enter(
        self, loop: Loop, number: Size, lanes: Lanes | None = None, given: Mapping[ir.Value, Term] | None = None
    ) -> "Turn":
        inner = replace(self, at={**self.at, loop: number})
        return (replace(inner, along=loop, lanes=lanes) if lanes else inner).knowing(given or {})

    def knowing(self, given: Mapping[ir.Value, Term]) -> "Turn":
        turn = replace(self, values={**self.values, **given})
        for argument, access in self.nest.inputs.items():
            if argument not in turn.values and access.strides.keys() <= self.at.keys():
                turn.values[argument] = turn.load(access)
        for op in self.nest.ops:
            if op.results[0] not in turn.values and turn._is_ready(op):
                turn.values.update(zip(op.results, turn._evaluate(op), strict=True))
        return turn

    def results(self, old: Sequence[Term]) -> list[Term]:
        """From the outputs' elements so far."""
        turn = self.knowing(dict(zip(self.nest.outputs, old, strict=True)))
        return [turn.whole(value) for value in self.nest.results]

    def __getitem__(self, value: ir.Value) -> Term:
        return self.values[value] if value in self.nest.varies else Term(self.nest.scalars.get(value, value))

    def whole(self, value: ir.Value) -> Term:
        return self.lanes.spread(self[value]) if self.lanes else self[value]

    def load(self, access: Access) -> Term:
        return access.array.load(access.place(self.at), access.stride(self.along), self.lanes)

    def loads(self) -> list[Term]:
        return [self.load(access) for access in self.nest.outputs.values()]

    def store(self, results: Sequence[Term]) -> None:
        for access, result in zip(self.nest.outputs.values(), results, strict=True):
            access.array.store(result, access.place(self.at), self.lanes)

    def _is_ready(self, op: ir.Operation) -> bool:
        if op.name == "linalg.index":
            return self.nest.varies[op.result] <= self.at.keys()
        return all(value in self.values or value not in self.nest.varies for value in op.operands)

    def _evaluate(self, op: ir.Operation) -> list[Term]:
        if op.name == "linalg.index":
            loop = self.nest.counters[op.result]
            first = index(self.at[loop] if loop else 0)
            return [self.lanes.spread(first) + self.lanes.numbers() if self.lanes and loop == self.along else first]
        if op.name == "memref.load":
            return [self._look_up(*op.operands)]
        operands, types = [self[value] for value in op.operands], list(op.results.types)
        if self.lanes and any(map(_is_vector, operands)):
            operands, types = [*map(self.lanes.spread, operands)], [*map(self.lanes.of, types)]
        return emit(op.name, operands, *types, **attributes_of(op))

    def _look_up(self, table: ir.Value, *indices: ir.Value) -> Term:
        array = self.nest.tables[table]
        axes = list(zip(indices, array.strides, strict=True))
        at = plus(array.offset, ((self[value], stride) for value, stride in axes if not _is_vector(self[value])))
        moving = [(value, stride) for value, stride in axes if _is_vector(self[value])]
        if not (moving and self.lanes and self.along):
            return array.load(at)
        slopes = [slope(self.nest, value, self.along) for value, _ in moving]
        if None in slopes:
            first, *rest = (self[value] * self.lanes.spread(index(stride)) for value, stride in moving)
            return array.gather(at, sum(rest, first), self.lanes)
        at = plus(at, ((_first(self[value]), stride) for value, stride in moving))
        return array.load(at, plus(0, ((x, n or 0) for (_, x), n in zip(moving, slopes, strict=True))), self.lanes)


def _is_vector(x: Term) -> bool:
    return isinstance(x.type, ir.VectorType)


def _first(x: Term) -> Term:
    return emit("vector.extract", [x], x.type.element_type, static_position=ir.DenseI64ArrayAttr.get([0]))[0]
