"""Nests with a reduction, whose results so far stay in registers.

The lanes are either different results, each reduced in order, or different terms of one result.
"""

import math
import operator
from functools import partial, reduce

from mlir import ir

from ...core.editing import producer
from ...core.terms import Term, any_lane, update_if
from .folds import Fold, folds_of
from .loops import Carried, Code, count, nested, over, strips, whole
from .memory import Lanes, Size
from .nest import Loop, Nest
from .turns import Turn

_WINDOW = 128  # instructions of a reduction that may be unrolled
_LONG = 256  # terms
_TOTAL = 10  # instructions that reduce a vector to a number
_CHOICES = ("arith.select", "arith.max", "arith.min")


def _terms(nest: Nest) -> int:
    return math.prod(loop.likely for loop in nest.reduced)


def _cost(nest: Nest, loop: Loop) -> float:
    """Roughly the instructions for each term, with the lanes along `loop`."""
    lanes = nest.lanes(loop)
    loads = (2 * lanes if x.is_scattered(loop) else x.stride(loop) for x in nest.inputs.values())
    each = nest.work + sum(load for load in loads if isinstance(load, int))
    return each * math.ceil(loop.likely / lanes) / loop.likely + loop.reduced * _TOTAL / _terms(nest)


def choose(nest: Nest) -> Code | None:
    folds, last = folds_of(nest), nest.reduced[-1]
    loops = [loop for loop in nest.parallel if all(x.stride(loop) == 1 for x in nest.outputs.values())]
    loops += nest.reduced if folds else [last] * (last.likely >= _LONG // 2 and _is_a_search(nest))
    best = min(filter(nest.can_vectorise, loops), key=partial(_cost, nest), default=None)
    if best is None:
        return None
    if best.reduced:
        return over(nest, nest.parallel, partial(_along, folds, best) if folds else _search)
    if folds and _terms(nest) >= _LONG and best.likely >= _LONG:
        return None  # the caches prefer whole rows to be added to the results, as LLVM's loop does
    # A long chain of terms needs other chains to hide its latency.
    lanes = nest.lanes(best, 4 if nest.work * _terms(nest) > 16 and nest.work < 4 else 1)
    step = partial(_across, folds)
    return over(nest, [loop for loop in nest.parallel if loop != best], lambda turn: strips(turn, best, lanes, step))


def _across(folds: list[Fold], turn: Turn, _: Carried) -> Carried:
    nest = turn.nest
    unroll = _terms(nest) * (nest.work + len(nest.inputs)) <= _WINDOW
    unroll &= all(isinstance(loop.size, int) for loop in nest.reduced)
    if folds:
        keys = [fold.key(x) for fold, x in zip(folds, turn.loads(), strict=True)]
        totals = nested(turn, nest.reduced, partial(_fold, folds), keys, unroll)
        turn.store([fold.number(x) for fold, x in zip(folds, totals, strict=True)])
    else:
        turn.store(nested(turn, nest.reduced, Turn.results, turn.loads(), unroll))
    return ()


def _fold(folds: list[Fold], turn: Turn, keys: Carried) -> Carried:
    new = [fold.combine(key, fold.key(turn.whole(fold.term))) for fold, key in zip(folds, keys, strict=True)]
    if turn.lanes and turn.along and turn.along.reduced and not turn.lanes.is_full:
        return [turn.lanes.mask().choose(a, b) for a, b in zip(new, keys, strict=True)]
    return new


def _along(folds: list[Fold], row: Loop, turn: Turn) -> Carried:
    nest = turn.nest
    lanes = nest.lanes(row)
    if nest.work < 8 and row.likely >= 16 * lanes:
        lanes = nest.lanes(row, 4 if isinstance(row.size, int) else 2)

    def add_row(inner: Turn, keys: Carried) -> Carried:
        return strips(inner, row, lanes, partial(_fold, folds), keys)

    keys = [fold.neutral(Lanes(lanes, lanes)) for fold in folds]
    totals = nested(turn, [loop for loop in nest.reduced if loop != row], add_row, keys)
    each = zip(folds, turn.loads(), totals, strict=True)
    turn.store([fold.number(fold.combine(fold.key(old), fold.total(new))) for fold, old, new in each])
    return ()


def _is_a_search(nest: Nest) -> bool:
    """Whether few terms are likely to change the results, as in argmax."""
    return all((op := producer(value)) is not None and op.name.startswith(_CHOICES) for value in nest.results)


def _search(turn: Turn) -> Carried:
    """Skips each vector of terms of which none would change the results. The others are taken one by one, in order.

    That is right for any body, so ties and NaN need no thought.
    """
    nest = turn.nest
    *outer, row = nest.reduced
    lanes = nest.lanes(row)
    full = Lanes(lanes, lanes)

    def one_by_one(inner: Turn, start: Size, stop: Size, found: Carried) -> Carried:
        return count((start, stop, 1), lambda n, old: inner.enter(row, n).results(old), found)

    def strip(inner: Turn, start: Size, found: Carried) -> Carried:
        trial = inner.enter(row, start, full, dict(zip(nest.outputs, found, strict=True)))
        changes = (_changes(trial, old, new) for old, new in zip(nest.outputs, nest.results, strict=True))
        some = any_lane(reduce(operator.or_, changes))
        return update_if(some, lambda: one_by_one(inner, start, start + lanes, found), found)

    def search_row(inner: Turn, found: Carried) -> Carried:
        found = count((0, whole(row, lanes), lanes), partial(strip, inner), found)
        return one_by_one(inner, whole(row, lanes), row.size, found)

    turn.store(nested(turn, outer, search_row, turn.loads()))
    return ()


def _changes(trial: Turn, old: ir.Value, new: ir.Value) -> Term:
    op = producer(new)
    if op is not None and op.name == "arith.select" and old in list(op.operands)[1:]:
        return trial.whole(op.operands[0]) if op.operands[2] == old else ~trial.whole(op.operands[0])
    return trial.whole(new).bits.compare("ne", trial.whole(old).bits)
