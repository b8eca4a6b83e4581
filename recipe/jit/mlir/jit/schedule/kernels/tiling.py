"""Choose the tiles that stay in registers, and the blocks that stay in the cache."""

import math
from dataclasses import dataclass

from ...targets import Family
from .description import bits
from .nest import Nest
from .numbers import Number

_GUESS = 512  # for a size that is not known
_BUSY = 8  # independent sums that hide the latency of two multipliers
_POINTERS = 12  # rows whose addresses fit in registers
_TAPS = 8  # of a depthwise window's line, which are unrolled
_SHARING = 128  # rows that pay for fetching the weights from memory again
_THREADED_WORK = 1 << 18  # multiplications that pay for waking a thread
_COLD_BYTES = 1 << 17  # smaller weights are soon fetched, if they are not in the cache


@dataclass(frozen=True)
class Tiling:
    """A unit of work is one batch, `rows` rows and `columns` columns. Threads share the units."""

    lanes: int
    vectors: int
    heights: tuple[int, ...]
    """Of the tiles. Each takes as many as it can of the rows that the one before has left."""
    rows: int
    columns: int
    chunk: int | None
    """The turns of the first sum that all of a unit's rows take before the next, if a panel is too long to cache."""
    unroll: int
    """The turns of the last sum that are written out."""
    prefetches: bool
    threaded: bool

    @property
    def span(self) -> int:
        return self.lanes * self.vectors

    def sets(self, height: int) -> int:
        """A tile with few sums keeps several sets of them, which take the terms in turn."""
        return max(1, min(self.unroll, _BUSY // (height * self.vectors)))


def _guess(number: Number) -> int:
    return _GUESS if number.known is None else number.known


def _even(size: int, most: int, unit: int = 1) -> int:
    """A multiple of `unit`, about `most` at most, that cuts `size` into nearly equal parts."""
    parts = math.ceil(size / max(most, unit))
    return math.ceil(size / parts / unit) * unit


def _heights(nest: Nest, vectors: int, most: int) -> tuple[int, ...]:
    if (rows := nest.rows.known) is None:
        return tuple(dict.fromkeys((most, most // 2, 1)))

    def cost(height: int) -> float:
        """In multiplications. A row whose address needs a division, and a second kind of tile, cost a little."""
        tiles = [height] * (rows // height) + [rows % height] * bool(rows % height)
        apart = nest.left.rows.step([nest.rows, height]) is None
        steps = sum(max(tile * vectors, _BUSY) + (tile + vectors) / 8 for tile in tiles)
        return (steps * _guess(nest.depth) + 16 * len(tiles) + 8 * rows * apart) * (1 + 0.01 * bool(rows % height))

    height = min(range(min(most, rows), 0, -1), key=cost)
    return (height, rows % height) if rows % height else (height,)


def _unroll(nest: Nest, sums: int) -> int:
    turns = nest.sums[-1].size.known
    if turns is None:
        return 1
    if nest.kernel.lanewise:
        return turns if turns <= _TAPS else 1
    return math.gcd(turns, 4 if sums <= 2 else 2 if sums <= 12 else 1)


def choose(nest: Nest, family: Family, threads: int) -> Tiling:
    kernel = nest.kernel
    tile, lanes = family.wide if kernel.group == 1 else family.bytes, family.bits // bits(kernel.element)
    lanes = math.gcd(lanes, kernel.width)
    vectors = 1 if kernel.lanewise else max(n for n in range(1, tile.vectors + 1) if kernel.width // lanes % n == 0)
    most = min(tile.rows * tile.vectors // vectors, _POINTERS)
    heights = _heights(nest, vectors, family.registers // 2 if kernel.lanewise else most)
    span, unroll = lanes * vectors, _unroll(nest, heights[0] * vectors)

    depth, all_rows, spans = _guess(nest.depth), _guess(nest.rows), math.ceil(_guess(nest.columns) / span)
    panel = depth * kernel.group * span * bits(nest.right.element) // 8
    room, chunk = family.cache // 4, None
    if not kernel.lanewise and all_rows > heights[0] and (nest.depth.known is None or panel > room):
        first = nest.sums[0].size
        turns = max(1, room * _guess(first) // panel // 2)
        chunk = turns if first.known is None else _even(first.known, turns, unroll if len(nest.sums) == 1 else 1)
    row = _guess(nest.sums[-1].size) * kernel.group * bits(nest.left.element) // 8
    rows = _even(all_rows, _SHARING if chunk else max(_SHARING, room // row), heights[0])
    block = 1 if chunk else _even(spans, room // 2 // panel)

    work = nest.batches * nest.rows * nest.columns * nest.depth
    threaded = threads > 1 and (work.known is None or work.known * (1 + 3 * kernel.lanewise) >= _THREADED_WORK)
    if threaded and nest.rows.known is None:  # so few must also be shared fairly
        all_rows = rows = _even(_SHARING, _SHARING, heights[0])
    while threaded and not _is_fair(nest.batches.known or 1, all_rows, rows, spans, block, threads):
        if block > 1 and (spans * span > all_rows or rows == heights[0]):
            block = _even(spans, block - 1)
        elif rows > heights[0]:
            rows = _even(all_rows, rows - heights[0], heights[0])
        else:
            break
    prefetches = nest.depth.known is not None and all_rows > heights[0] and spans * panel >= _COLD_BYTES
    return Tiling(lanes, vectors, heights, rows, block * span, chunk, unroll, prefetches, threaded)


def _is_fair(batches: int, all_rows: int, rows: int, spans: int, block: int, threads: int) -> bool:
    """Whether no thread has much more than its share, if each takes as many units, in order."""
    heights = [min(rows, all_rows - first) for first in range(0, all_rows, rows)]
    widths = [min(block, spans - first) for first in range(0, spans, block)]
    if batches * len(heights) * len(widths) >= 32 * threads:
        return True
    units = [height * width for height in heights for width in widths] * batches
    each = math.ceil(len(units) / threads)
    return max(sum(units[n : n + each]) for n in range(0, len(units), each)) <= 1.06 * sum(units) / threads
