"""Restate what must hold on every turn of a loop as what must hold before it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mlir import ir

from .terms import Atom, Term


class Demand(NamedTuple):
    """All of the conditions must hold, or else one of `unless`."""

    conditions: tuple[Term, ...]
    unless: tuple[Term, ...] = ()

    @property
    def is_hopeless(self) -> bool:
        return not self.unless and any(condition.high < 0 for condition in self.conditions)


@dataclass
class Frame:
    """An op with regions, around the op that is being checked."""

    op: ir.Operation
    level: int
    """That of the atoms that are made in it."""
    empty: list[Term] | None = None
    """The body runs once for each value of the counters, unless one of these holds. None if it is no such loop."""
    counters: dict[Atom, tuple[Term, Term]] = field(default_factory=dict)
    """The first and last value of each."""
    sizes: list[Term] = field(default_factory=list)
    """Of a linalg op's loops."""

    def count(self, counter: Atom, first: Term, last: Term) -> Term:
        counter.relations += [counter.term - first, last - counter.term]
        self.counters[counter] = first, last
        return counter.term


def _trends(term: Term, counter: Atom) -> set[int] | None:
    """The directions in which the parts of `term` may move as `counter` grows. None if one may turn."""
    found = set()
    for atom, factor in term.parts.items():
        inner = {1} if atom == counter else set()
        moving = [operand for operand in atom.operands if counter in operand.leaves()]
        for operand in moving:
            if (trends := _trends(operand, counter)) is None:
                return None
            inner |= trends
        if moving and atom.kind not in ("min", "max"):
            others = [operand for operand in atom.operands if operand not in moving]
            if len(moving) > 1 or atom.kind == "mod" or (atom.kind == "floordiv" and moving[0] != atom.operands[0]):
                return None
            inner = inner if all(other.low >= 0 for other in others) else {-1, 1}
        found |= {trend if factor > 0 else -trend for trend in inner}
    return found


def _is_straight(term: Term, counter: Atom) -> bool:
    return all(
        atom.kind == "mul" and _is_straight(operand, counter)
        for atom in term.parts
        for operand in atom.operands
        if counter in operand.leaves()
    )


def hoist(demand: Demand, frame: Frame) -> Demand | None:
    """A demand that fails exactly if `demand` fails on some turn. A term that never turns is least at an end."""
    if frame.empty is None or any(term.level >= frame.level for term in demand.unless):
        return None
    conditions = list(demand.conditions)
    for counter, (first, last) in frame.counters.items():
        ends = []
        for condition in conditions:
            trends = _trends(condition, counter)
            if trends is None or (len(trends) > 1 and not _is_straight(condition, counter)):
                return None
            ends += [condition.substitute({counter: first if trend > 0 else last}) for trend in sorted(trends) or [1]]
        conditions = [condition for condition in dict.fromkeys(ends) if condition.low < 0]
    if any(condition.level >= frame.level for condition in conditions):
        return None
    return Demand(tuple(conditions), (*demand.unless, *(term for term in frame.empty if term.high >= 0)))
