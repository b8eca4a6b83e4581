"""Write loops that carry terms from turn to turn."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import TypeAlias

from mlir import ir

from ...core.terms import Term, emit, inside, update_if
from ..nests import ROLLED, UNROLLED
from .memory import Lanes, Size, index
from .nest import Loop, Nest
from .turns import Turn

Carried: TypeAlias = Sequence[Term]
Step: TypeAlias = Callable[[Turn, Carried], Carried]
Code: TypeAlias = Callable[[], object]
"""Writes a whole nest."""


@contextmanager
def unless_empty(nest: Nest) -> Iterator[None]:
    """A load that was moved out of a loop must not run if the loop does not."""
    tests = [loop.size > 0 for loop in nest.loops if isinstance(loop.size, Term)]
    if not tests:
        yield
        return
    with inside("scf.if", [reduce(Term.__and__, tests)]):
        yield


def count(
    span: tuple[Size, Size, int], step: Callable[[Size, Carried], Carried], carried: Carried = (), unroll: bool = False
) -> Carried:
    """`span` has the arguments of a range."""
    start, stop, stride = span
    if isinstance(start, int) and isinstance(stop, int) and stop - start <= stride:
        return step(start, carried) if start < stop else carried
    types, operands = [x.type for x in carried], [x.value for x in (*map(index, span), *carried)]
    attributes = {"loop_annotation": ir.Attribute.parse(UNROLLED if unroll else ROLLED)}
    op = ir.Operation.create("scf.for", types, operands, attributes, regions=1)
    block = op.regions[0].blocks.append(ir.IndexType.get(), *types)
    with ir.InsertionPoint(block):
        number, *old = map(Term, block.arguments)
        emit("scf.yield", step(number, old))
    return [Term(result) for result in op.results]


def nested(turn: Turn, loops: Sequence[Loop], step: Step, carried: Carried = (), unroll: bool = False) -> Carried:
    if not loops:
        return step(turn, carried)

    def inner(number: Size, old: Carried) -> Carried:
        return nested(turn.enter(loops[0], number), loops[1:], step, old, unroll)

    return count((0, loops[0].size, 1), inner, carried, unroll)


def over(nest: Nest, loops: Sequence[Loop], step: Callable[[Turn], Carried]) -> Code:
    """The code of a nest with these outer loops."""
    return lambda: nested(Turn(nest).knowing({}), loops, lambda turn, _: step(turn))


def whole(loop: Loop, lanes: int) -> Size:
    """The turns that fill vectors."""
    return loop.size // lanes * lanes


def strips(turn: Turn, loop: Loop, lanes: int, step: Step, carried: Carried = ()) -> Carried:
    """All of a loop, a vector at a time."""
    full = Lanes(lanes, lanes)
    carried = count((0, whole(loop, lanes), lanes), lambda n, old: step(turn.enter(loop, n, full), old), carried)
    return last_strip(turn, loop, lanes, step, carried)


def last_strip(turn: Turn, loop: Loop, lanes: int, step: Step, carried: Carried = ()) -> Carried:
    """The turns that do not fill a vector."""
    start, rest = whole(loop, lanes), Lanes(lanes, loop.size % lanes)

    def update() -> Carried:
        return step(turn.enter(loop, start, rest), carried)

    if isinstance(rest.active, Term):
        return update_if(rest.active > 0, update, carried)
    return update() if rest.active else carried
