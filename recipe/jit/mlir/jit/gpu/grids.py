"""Write the launches for a nest of loops, so that no thread makes more turns than every driver allows."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from mlir import ir

from ..core import versions
from ..core.editing import children, producer
from ..core.terms import Term, constant, inside, known
from .guards import PROVED

TURNS = 60_000
"""For all of a thread's loops together. Some versions of lavapipe leave them after 65,535."""

_REMAINDER = 192  # turns, at most, of the long division that Vulkan gets for it
_THREADS = 64
_ROW = 32768  # blocks; Vulkan promises only 65,535 along each axis

Point = Callable[[list[Term], list[Term]], None]
"""Writes the work at one position in the loops that are spread over threads, and one in the serial loops."""


def product(terms: Sequence[Term]) -> Term:
    return math.prod(terms, start=constant(1))


def divide_up(a: Term, b: Term | int) -> Term:
    return (a + b - 1) // b


def proved(term: Term) -> Term:
    if (op := producer(term.value)) is not None:
        op.attributes[PROVED] = ir.UnitAttr.get()
    return term


def unravel(number: Term, sizes: Sequence[Term]) -> list[Term]:
    """The position in a nest that has `number` others before it."""
    position = []
    for size in reversed(sizes):
        position.append(proved(number % size))
        number = proved(number // size)
    return position[::-1]


def turns_in(op: ir.Operation) -> int:
    """Of the loops in a linalg op's body, as far as they can be foreseen."""
    if op.name == "arith.remf":
        return _REMAINDER
    inner = sum(turns_in(child) for region in op.regions for block in region for child in children(block))
    if op.name != "scf.for":
        return inner
    start, end, step = (known(value) for value in list(op.operands)[:3])
    count = len(range(start, end, step)) if start is not None and end is not None and step else 1
    return (count + 1) * (inner + 1)


@contextmanager
def loops(starts: Sequence[Term], ends: Sequence[Term], steps: Sequence[Term] = ()) -> Iterator[list[Term]]:
    with ExitStack() as stack:
        bounds = zip(starts, ends, steps or [constant(1)] * len(starts), strict=True)
        yield [stack.enter_context(inside("scf.for", each, 1))[0] for each in bounds]


def tile_ends(starts: Sequence[Term], lengths: Sequence[Term], sizes: Sequence[Term]) -> list[Term]:
    return [(at + length).apply("arith.minui", size) for at, length, size in zip(starts, lengths, sizes, strict=True)]


@dataclass(frozen=True)
class Grid:
    module: str
    """The name for each gpu.module that is outlined from its launches."""
    cuts_loops: bool
    """Whether the driver may."""
    body_turns: int

    def may_be_long(self, sizes: Sequence[Term]) -> bool:
        turns = self.body_turns
        for depth, size in enumerate(reversed(sizes), 1):
            if (number := known(size.value)) is None:
                return True
            turns = number * (turns + 1) + depth  # the test that ends a loop costs a turn of it and of each loop inside
        return bool(sizes) and turns > TURNS

    def tiles(self, sizes: Sequence[Term]) -> list[Term]:
        """How much of each loop a thread may run. Those outside the one that is cut get 1, which keeps the order."""
        lengths, turns = [], constant(self.body_turns)
        for depth, size in enumerate(reversed(sizes), 1):
            lengths.append((constant(TURNS) // (turns + 1)).apply("arith.minui", size).apply("arith.maxui", 1))
            turns = lengths[-1] * (turns + 1) + depth
        return lengths[::-1]

    @contextmanager
    def threads(self, sizes: Sequence[Term]) -> Iterator[list[Term]]:
        """A launch with a thread for each position."""
        count, one = product(sizes), constant(1)
        blocks = divide_up(count, _THREADS)
        shape = [blocks.apply("arith.minui", _ROW), divide_up(blocks, _ROW), one, constant(_THREADS), one, one]
        attributes: dict[str, ir.Attribute] = {
            "operandSegmentSizes": ir.DenseI32ArrayAttr.get([0, *[1] * 6, *[0] * 4]),
            versions.launch_module(): ir.FlatSymbolRefAttr.get(self.module),
        }
        with inside("gpu.launch", shape, 12, **attributes) as ids:
            number = (ids[1] * _ROW + ids[0]) * _THREADS + ids[3]
            with inside("scf.if", [number < count]):
                yield unravel(number, sizes)

    def whole(self, spread: Sequence[Term], serial: Sequence[Term], point: Point) -> None:
        with self.threads(spread) as thread, loops([constant(0)] * len(serial), serial) as turn:
            point(thread, turn)

    def in_order(self, spread: Sequence[Term], serial: Sequence[Term], point: Point) -> None:
        """With a launch for each tile of the serial loops, if need be."""
        if not (self.cuts_loops and self.may_be_long(serial)):
            self.whole(spread, serial, point)
            return
        lengths = self.tiles(serial)
        with loops([constant(0)] * len(serial), serial, lengths) as starts:
            ends = tile_ends(starts, lengths, serial)
            with self.threads(spread) as thread, loops(starts, ends) as turn:
                point(thread, turn)
