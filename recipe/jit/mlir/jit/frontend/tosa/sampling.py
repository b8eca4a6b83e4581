"""The ops that read or write elements at places that they compute."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from mlir import ir

from .scalars import Scalar, integer, is_float, roomy
from .sites import Site, rule
from .tensors import Size, Tensor, cast, compute, filled, fold, index, inserted, position, sliced


def _check(site: Site, indices: Tensor, limit: Size) -> None:
    """An index such as a token's number comes from the caller. All are checked before the first is followed."""
    site.integers(indices)
    wide = integer(64)
    end = index(limit).to(wide)

    def step(number: Scalar, found: Scalar) -> Scalar:
        return found | (number.to(wide).unsigned() >= end).to(found.type)

    found = fold(filled([], integer(8), 0), [0, 1], step, (indices, [0, 1]))
    site.require(found[[]].compare("==", 0), "an index is out of range in ")


def _row(number: Scalar, limit: Size) -> Scalar:
    """In range even where work on constants is moved ahead of the check."""
    return number.to(ir.IndexType.get()).max(0).min(limit - 1)


@rule("gather")
def gather(site: Site, values: Tensor, indices: Tensor) -> Tensor:
    batch, (_, limit, channels) = site.same(values.sizes[0], indices.sizes[0]), values.sizes
    indices = cast(indices, [batch, indices.sizes[1]])
    _check(site, indices, limit)

    def body(number: Scalar) -> Scalar:
        return values[[position(0), _row(number, limit), position(2)]]

    return compute([*indices.sizes, channels], values.element, body, (indices, [0, 1]))


@dataclass
class _Loop:
    counter: Scalar
    carried: Tensor
    """In the body, the tensor so far, to be replaced by the next. After it, the last."""


@contextmanager
def _loop(count: Size, start: Tensor) -> Iterator[_Loop]:
    operands = [*(index(number).value for number in (0, count, 1)), start.value]
    op = ir.Operation.create("scf.for", [start.value.type], operands, regions=1)
    block = op.regions[0].blocks.append(ir.IndexType.get(), start.value.type)
    loop = _Loop(Scalar(block.arguments[0], ir.IndexType.get()), replace(start, value=block.arguments[1]))
    with ir.InsertionPoint(block):
        yield loop
        ir.Operation.create("scf.yield", [], [loop.carried.value])
    loop.carried = replace(start, value=op.result)


@rule("scatter")
def scatter(site: Site, values: Tensor, indices: Tensor, rows: Tensor) -> Tensor:
    """Of several rows with one index, which TOSA forbids, the last stays."""
    batch = site.same(site.same(values.sizes[0], indices.sizes[0]), rows.sizes[0])
    count, channels = site.same(indices.sizes[1], rows.sizes[1]), site.same(values.sizes[2], rows.sizes[2])
    _check(site, indices, values.sizes[1])
    with _loop(batch, values) as outer:
        with _loop(count, outer.carried) as inner:
            n, w = outer.counter, inner.counter
            row = sliced(rows, [n, w, 0], [1, 1, channels])
            inner.carried = inserted(row, inner.carried, [n, _row(indices[[n, w]], values.sizes[1]), 0])
        outer.carried = inner.carried
    return outer.carried


@rule("resize")
def resize(site: Site, x: Tensor, scales: list[int], offsets: list[int], borders: list[int]) -> Tensor:
    """Along an axis, pixel n of the result lies at `(n * step + offset) / unit` in the operand."""
    site.require(len(scales) == 4 and len(offsets) == len(borders) == 2 and min(scales) > 0)
    if is_float(x.element) != is_float(site.element):
        site.refuse("it mixes floats and integers")
    units, steps, room = scales[::2], scales[1::2], roomy(x.element, site.element)

    def length(axis: int) -> Size:
        size, stated = x.sizes[1 + axis], site.stated(1 + axis)
        if size == 1 and stated:
            return stated  # MLIR lets a single pixel be broadcast to any size
        span = (size - 1) * units[axis] + (borders[axis] - offsets[axis])
        site.require(size >= 1)
        site.require(span >= 0)
        return span // steps[axis] + 1

    def neighbours(axis: int) -> tuple[Scalar, Scalar, Scalar]:
        """The pixels on both sides, and the distance from the first in parts of the unit."""
        unit, last = units[axis], x.sizes[1 + axis] - 1
        lead = max(0, -(offsets[axis] // unit))  # whole pixels that keep the dividend from being negative
        at = position(1 + axis) * steps[axis] + (offsets[axis] + lead * unit)
        first = at // unit - lead
        return first.max(0).min(last), (first + 1).max(0).min(last), at % unit

    def nearest(axis: int) -> Scalar:
        first, second, distance = neighbours(axis)
        return second.where(distance * 2 >= units[axis], first)

    def weighted(axis: int) -> list[tuple[Scalar, Scalar]]:
        """With integers, the weights add up to the unit."""
        first, second, distance = neighbours(axis)
        near, far = (units[axis] - distance).to(room), distance.to(room)
        return (
            [(first, near / units[axis]), (second, far / units[axis])]
            if is_float(room)
            else [(first, near), (second, far)]
        )

    def pixel(row: Scalar, column: Scalar) -> Scalar:
        return x[[position(0), row, column, position(3)]]

    def bilinear() -> Scalar:
        rows, columns = weighted(0), weighted(1)
        a, b, c, d = (pixel(row, column).to(room) * (u * v) for row, u in rows for column, v in columns)
        return a + b + c + d

    body = bilinear if site.mode("mode", "BILINEAR") else lambda: pixel(nearest(0), nearest(1))
    return compute([x.sizes[0], length(0), length(1), x.sizes[3]], site.element, body)
