"""What is known at one place in a function, and what follows from it."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from mlir import ir

from .terms import Atom, Term

_K = TypeVar("_K")
_V = TypeVar("_V")

# These bound the work of a proof. What is not proved is checked.
_STEPS = 48
_FACTS_PER_ATOM = 6


class Facts:
    def __init__(self) -> None:
        self._bounds: dict[Atom, list[Term]] = {}
        self._equals: dict[Atom, Term] = {}
        self._checked: dict[Hashable, bool] = {}
        self._holders: dict[Hashable, ir.Value] = {}
        self._undo: list[Callable[[], object]] = []
        self._steps = 0

    @contextmanager
    def scope(self) -> Iterator[None]:
        """What is learned within it is forgotten at its end."""
        count = len(self._undo)
        yield
        while len(self._undo) > count:
            self._undo.pop()()

    def _add(self, table: dict[_K, _V], key: _K, value: _V) -> _V:
        if key not in table:
            table[key] = value
            self._undo.append(lambda: table.pop(key))
        return table[key]

    def is_new(self, check: Hashable) -> bool:
        """True only the first time."""
        new = check not in self._checked
        self._add(self._checked, check, True)
        return new

    def holder(self, meaning: Hashable, value: ir.Value) -> ir.Value:
        """The first value that was given with this meaning."""
        return self._add(self._holders, meaning, value)

    def normal(self, term: Term) -> Term:
        """Terms that are known to be equal come out the same."""
        return term.substitute(self._equals) if self._equals else term

    def learn(self, conditions: Sequence[Term], equalities: bool = True) -> None:
        for condition in conditions:
            term = self.normal(condition)
            if not term.parts or term.low >= 0:
                continue
            atom = term.newest()
            if equalities and -condition in conditions and abs(term.parts[atom]) == 1:
                other = atom.term - term * term.parts[atom]
                if (
                    not any(inner.operands and inner.weight >= atom.weight for inner in other.parts)
                    or not atom.operands
                ):
                    self._add(self._equals, atom, other)
                    self.learn([other - atom.low, -other + atom.high], equalities=False)
                    continue
            bounds = self._bounds.setdefault(atom, [])
            bounds.append(term)
            self._undo.append(bounds.pop)

    def proves(self, condition: Term) -> bool:
        self._steps = _STEPS
        return condition.low >= 0 or self._follows(condition)

    def _follows(self, condition: Term) -> bool:
        """Eliminates the newest atom with each of its bounds in turn."""
        term, self._steps = self.normal(condition), self._steps - 1
        if term.low >= 0 or term.high < 0 or self._steps < 0:
            return term.low >= 0
        atom = term.newest()
        factor = term.parts[atom]
        for fact in (*self._bounds.get(atom, [])[: -_FACTS_PER_ATOM - 1 : -1], *atom.relations):
            scale = fact.parts.get(atom, 0)
            if scale * factor > 0 and self._follows((term + 1) * abs(scale) - 1 - fact * abs(factor)):
                return True
        rest = term - atom.term * factor
        if atom.choices and all(self._follows(rest + choice * factor) for choice in atom.choices):
            return True
        return self._follows(rest + factor * (atom.low if factor > 0 else atom.high))
