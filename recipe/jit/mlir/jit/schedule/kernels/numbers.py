"""Sizes, strides and indices that may be known only at run time, as polynomials in the names of values."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import TypeAlias

Like: TypeAlias = "Number | int"


class Number:
    def __init__(self, terms: Mapping[tuple[str, ...], int]) -> None:
        self.terms = {names: factor for names, factor in terms.items() if factor}

    @staticmethod
    def of(value: "Like | str") -> "Number":
        if isinstance(value, Number):
            return value
        return Number({(): value} if isinstance(value, int) else {(value,): 1})

    @property
    def constant(self) -> int:
        return self.terms.get((), 0)

    @property
    def known(self) -> int | None:
        return None if any(self.terms) else self.constant

    def divides(self, other: "Number") -> bool:
        """False where that is not certain."""
        if len(self.terms) != 1:
            return self == other
        ((names, factor),) = self.terms.items()
        return all(n % factor == 0 and not Counter(names) - Counter(theirs) for theirs, n in other.terms.items())

    def __add__(self, other: Like) -> "Number":
        terms = self.terms.copy()
        for names, factor in [((), other)] if isinstance(other, int) else other.terms.items():
            terms[names] = terms.get(names, 0) + factor
        return Number(terms)

    def __sub__(self, other: Like) -> "Number":
        return self + other * -1

    def __mul__(self, other: Like) -> "Number":
        if isinstance(other, int):
            return Number({names: factor * other for names, factor in self.terms.items()})
        terms: Counter[tuple[str, ...]] = Counter()
        for names, factor in self.terms.items():
            for theirs, n in other.terms.items():
                terms[tuple(sorted(names + theirs))] += factor * n
        return Number(terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Number | int) and self.terms == Number.of(other).terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))


def total(numbers: Iterable[Like]) -> Number:
    return reduce(Number.__add__, numbers, Number.of(0))


def product(numbers: Iterable[Like]) -> Number:
    return reduce(Number.__mul__, numbers, Number.of(1))
