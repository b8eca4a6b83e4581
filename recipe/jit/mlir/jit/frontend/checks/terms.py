"""Integers that are known only at run time, as expressions in exact arithmetic, each with the range that it lies in."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import count

from mlir import ir

MOST_ELEMENTS = 1 << 58
"""The checks keep the product of an array's sizes, other than zeros, within this. Its bytes then fit 64 bits."""

_serials = count()


class Atom:
    """A leaf, which is an integer of the IR or a size of an array, or else a function of `operands`."""

    def __init__(self, kind: str, low: int, high: int, operands: Sequence[Term] = (), level: int = 0) -> None:
        self.kind, self.low, self.high, self.operands = kind, low, max(low, high), tuple(operands)
        self.value: ir.Value | None = None
        self.axis = 0
        self.relations: list[Term] = []
        """Terms of this and older atoms that are never negative."""
        self.choices: Sequence[Term] = ()
        """If there are any, it equals one of them."""
        inner = [atom for term in operands for atom in term.parts]
        self.level: int = max((atom.level for atom in inner), default=level)
        """How many ops enclose the place where it becomes known."""
        self.serial: int = max(atom.serial for atom in inner) if inner else next(_serials)
        self.weight: int = 1 + sum(atom.weight for atom in inner)
        ordered = self.operands if kind in ("floordiv", "mod") else frozenset(Counter(operands).items())
        self._key: Hashable = (kind, ordered) if inner else self.serial
        self._hash = hash(self._key)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Atom) and self._key == other._key)

    @property
    def term(self) -> Term:
        return Term(0, {self: 1})


class Term:
    """A constant plus multiples of atoms. As a condition, it says that it is not negative."""

    __slots__ = ("constant", "high", "low", "parts")

    def __init__(self, constant: int, parts: dict[Atom, int] | None = None) -> None:
        self.constant = self.low = self.high = constant
        self.parts = parts or {}
        for atom, factor in self.parts.items():
            self.low += factor * (atom.low if factor > 0 else atom.high)
            self.high += factor * (atom.high if factor > 0 else atom.low)

    def __hash__(self) -> int:
        return hash((self.constant, frozenset(self.parts.items())))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.constant == other.constant and self.parts == other.parts

    def __add__(self, other: Term | int) -> Term:
        return total([self, Term(other) if isinstance(other, int) else other])

    def __neg__(self) -> Term:
        return self * -1

    def __sub__(self, other: Term | int) -> Term:
        return self + -other

    def __mul__(self, other: Term | int) -> Term:
        if isinstance(other, int):
            return Term(self.constant * other, {atom: n * other for atom, n in self.parts.items() if other})
        if not (self.parts and other.parts):
            return self * other.constant if self.parts else other * self.constant
        corners = [a * b for a in (self.low, self.high) for b in (other.low, other.high)]
        return Atom("mul", min(corners), max(corners), [self, other]).term

    @property
    def weight(self) -> int:
        return sum(atom.weight for atom in self.parts)

    @property
    def level(self) -> int:
        return max((atom.level for atom in self.parts), default=0)

    def newest(self) -> Atom:
        return max(self.parts, key=lambda atom: (atom.level, atom.serial, atom.weight))

    def fits(self, bits: int) -> bool:
        return -(1 << bits - 1) <= self.low and self.high < 1 << bits - 1

    def leaves(self) -> Iterator[Atom]:
        for atom in self.parts:
            if not atom.operands:
                yield atom
            for operand in atom.operands:
                yield from operand.leaves()

    def substitute(self, known: dict[Atom, Term]) -> Term:
        if not any(atom in known or atom.operands for atom in self.parts):
            return self
        return total([Term(self.constant), *(_substitute(atom, known) * n for atom, n in self.parts.items())])


def _substitute(atom: Atom, known: dict[Atom, Term]) -> Term:
    if atom in known:
        return known[atom].substitute(known)
    operands = tuple(operand.substitute(known) for operand in atom.operands)
    return atom.term if operands == atom.operands else FUNCTIONS[atom.kind](*operands)


def total(terms: Sequence[Term]) -> Term:
    parts: dict[Atom, int] = {}
    for term in terms:
        for atom, factor in term.parts.items():
            parts[atom] = parts.get(atom, 0) + factor
    return Term(sum(term.constant for term in terms), {atom: factor for atom, factor in parts.items() if factor})


def _extreme(kind: str, terms: Sequence[Term]) -> Term:
    sign, pick = (1, max) if kind == "max" else (-1, min)
    kept: list[Term] = []
    for term in terms:
        nested = term.parts and term.newest().kind == kind and term == term.newest().term
        for new in term.newest().operands if nested else [term]:
            if not any(((old - new) * sign).low >= 0 for old in kept):
                kept = [old for old in kept if ((new - old) * sign).low < 0] + [new]
    if len(kept) == 1:
        return kept[0]
    atom = Atom(kind, pick(term.low for term in kept), pick(term.high for term in kept), kept)
    atom.relations, atom.choices = [(atom.term - term) * sign for term in kept], kept
    return atom.term


def least(*terms: Term) -> Term:
    return _extreme("min", terms)


def greatest(*terms: Term) -> Term:
    return _extreme("max", terms)


def floordiv(number: Term, divisor: Term) -> Term:
    """Here and in `mod`, both must fit 64 bits, and a divisor under 1 counts as 1."""
    divisor = greatest(divisor, Term(1))
    if divisor == Term(1):
        return number
    corners = [a // b for a in (number.low, number.high) for b in (divisor.low, divisor.high)]
    if min(corners) == max(corners):
        return Term(corners[0])
    atom = Atom("floordiv", min(corners), max(corners), [number, divisor])
    if not divisor.parts:
        rest = number - atom.term * divisor
        atom.relations = [rest, divisor - 1 - rest]
    elif number.low >= 0:
        atom.relations = [number - atom.term]
    return atom.term


def mod(number: Term, divisor: Term) -> Term:
    positive = greatest(divisor, Term(1))
    if not positive.parts and not (quotient := floordiv(number, positive)).parts:
        return number - quotient * positive
    atom = Atom("mod", 0, positive.high - 1, [number, positive])
    atom.relations = [positive - 1 - atom.term] + [number - atom.term] * (number.low >= 0)
    return atom.term


def elements(*sizes: Term) -> Term:
    """The product of some of an array's sizes."""
    dynamic = [size for size in sizes if size.parts]
    static = math.prod(size.constant for size in sizes if not size.parts)
    if len(dynamic) > 1:
        return Atom("elements", 0, MOST_ELEMENTS, dynamic).term * static
    return dynamic[0] * static if dynamic else Term(static)


FUNCTIONS: dict[str, Callable[..., Term]] = {
    "mul": Term.__mul__,
    "min": least,
    "max": greatest,
    "floordiv": floordiv,
    "mod": mod,
    "elements": elements,
}
