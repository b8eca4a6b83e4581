"""Broadcast and reshape, and keep track of which dynamic sizes are equal, so that few of them need a test."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import pairwise
from typing import TypeAlias

from .scalars import Scalar
from .sites import Site
from .tensors import Axes, Size, Tensor, cast, collapsed, compute, expanded, position

Factors: TypeAlias = tuple[int, Counter[Scalar]]
"""A static size, times some dynamic ones."""


def factors(site: Site, sizes: Sequence[Size]) -> Factors:
    number, unknown = 1, Counter[Scalar]()
    for size in sizes:
        part = (size, ()) if isinstance(size, int) else site.known.get(("factors", size), (1, [size]))
        number *= part[0]
        unknown.update(part[1])
    return number, unknown


def _multiplied(site: Site, number: int, unknown: Counter[Scalar]) -> Size:
    def make() -> Size:
        first, *others = unknown.elements()
        size = math.prod(others, start=first) * number
        site.known["factors", size] = number, unknown
        return size

    return site.once(("product", number, frozenset(unknown.items())), make) if unknown else number


def product(site: Site, sizes: Sequence[Size]) -> Size:
    return _multiplied(site, *factors(site, sizes))


def quotient(site: Site, whole: Sequence[Size], divisor: int) -> Size:
    """The size that makes up `whole` together with others whose product is `divisor`."""
    number, unknown = factors(site, whole)
    if number % divisor == 0:
        return _multiplied(site, number // divisor, unknown)
    total = product(site, whole)
    site.same(total % divisor, 0)
    return site.once(("quotient", total, divisor), lambda: total // divisor)


def _cuts(site: Site, old: Sequence[Size], new: Sequence[Size]) -> list[tuple[int, int]]:
    """The axes of the two shapes before which there are equally many elements."""
    cuts = [(0, 0)]
    for i in range(1, len(old)):
        matches = (j for j in range(cuts[-1][1] + 1, len(new)) if factors(site, new[:j]) == factors(site, old[:i]))
        if j := next(matches, 0):
            cuts.append((i, j))
    return [*cuts, (len(old), len(new))]


def reshaped(site: Site, x: Tensor, sizes: Sequence[Size]) -> Tensor:
    """Only the axes that change are merged and split, which lets the ops on both sides be fused."""
    if not x.rank or not sizes:
        ones = [site.same(size, 1) for size in (*x.sizes, *sizes)]
        return collapsed(cast(x, ones), [], []) if x.rank else expanded(x, [], ones)
    groups = [(x.sizes[i:k], sizes[j:m]) for (i, j), (k, m) in pairwise(_cuts(site, x.sizes, sizes))]
    before, after = ([product(site, group[side]) for group in groups] for side in (0, 1))
    for a, b in zip(before, after, strict=True):
        site.same(a, b)
    merged = collapsed(x, [len(old) for old, _ in groups], before)
    return expanded(cast(merged, after), [len(new) for _, new in groups], sizes)


def _joined(site: Site, a: Size, b: Size) -> Size:
    """The size that two sizes broadcast to. Those that come from the same sizes, in any order, are one object."""
    first, second = (site.known.get(("sources", size), frozenset([size]) - {1}) for size in (a, b))
    if second <= first or first < second:
        return a if second <= first else b
    if isinstance(b, int):
        return site.same(a, b) if isinstance(a, int) else _joined(site, b, a)

    def join() -> Size:
        size = a if isinstance(a, int) else b.where(a.compare("==", 1), a)
        site.require(b.compare("==", size) | b.compare("==", 1))
        if isinstance(size, Scalar):
            site.known["sources", size] = first | second
        return size

    return site.once(("joined", first | second), join)


def _stretched(site: Site, x: Tensor, sizes: Sequence[Size]) -> Tensor:
    """Repeats each dynamic axis that turns out to have one element. Indexing maps deal with static ones."""
    target = tuple(own if isinstance(own, int) else size for own, size in zip(x.sizes, sizes, strict=True))
    if target == tuple(x.sizes):
        return x

    def make() -> Tensor:
        # LLVM vectorises a loop with such a step for the case that it is 1.
        steps = [
            own.compare("!=", 1).to(own.type) if isinstance(own, Scalar) and own != size else 1
            for own, size in zip(x.sizes, target, strict=True)
        ]
        return compute(target, x.element, lambda: x[[position(axis) * step for axis, step in enumerate(steps)]])

    return site.once(("stretched", x, target), make)


def broadcast(site: Site, body: Callable[..., Scalar], *operands: Tensor) -> Tensor:
    """The op's result, with `body` applied to each element."""
    rank = max(x.rank for x in operands)
    operands = tuple(x if x.rank == rank else reshaped(site, x, [*[1] * (rank - x.rank), *x.sizes]) for x in operands)
    columns = zip(*(x.sizes for x in operands), strict=True)
    sizes = [reduce(lambda a, b: _joined(site, a, b), column) for column in columns]

    def axes(x: Tensor) -> Axes:
        return [None if own == 1 != sizes[axis] else axis for axis, own in enumerate(x.sizes)]

    return compute(sizes, site.element, body, *((_stretched(site, x, sizes), axes(x)) for x in operands))
