"""linalg.pack and linalg.unpack."""

import numpy as np

from . import bounds
from .elements import SIGNLESS, known
from .graph import rule
from .values import listed, typed


def _tiling(g, rank):
    """The axes that are tiled, the order of the outer axes, and the text of both."""
    tiled = g.sample(range(rank), g.randint(1, min(rank, 2)))
    order = g.shuffled(range(rank)) if (permuted := g.chance(0.5)) else list(range(rank))
    return tiled, order, f"outer_dims_perm = {order} " * permuted + f"inner_dims_pos = {tiled}"


def _tiles(g, tiles, dynamic):
    sizes = (g.argument("index", tile, None) if hidden else tile for tile, hidden in zip(tiles, dynamic, strict=True))
    return f"inner_tiles = [{listed(sizes)}]"


def _places(shape, tiled, tiles, order):
    """For each element of the plain tensor, its indices in the packed one."""
    at, sizes = np.indices(shape, sparse=True), dict(zip(tiled, tiles, strict=True))
    return (*(at[axis] // sizes.get(axis, 1) for axis in order), *(at[axis] % sizes[axis] for axis in tiled))


@rule(2)
def pack(g):
    x = g.pick(SIGNLESS, range(1, 4))
    tiled, order, text = _tiling(g, x.rank)
    tiles, hidden = [g.choice([1, 2, 3, 4, 8]) for _ in tiled], [g.chance(g.dynamic_share / 4) for _ in tiled]
    sizes, unknown = (dict(zip(tiled, each, strict=True)) for each in (tiles, hidden))
    shape = [-(-x.shape[axis] // sizes.get(axis, 1)) for axis in order] + tiles
    value = g.scalar(x.element) if np.prod(shape) != x.data.size or g.chance(0.3) else None
    data = np.full(shape, value.data if value else known(0, x.element))
    data[_places(x.shape, tiled, tiles, order)] = x.data
    out = g.empty(x.element, shape, [x.dynamic[axis] or unknown.get(axis, False) for axis in order] + hidden)
    text = f"{f'padding_value({typed([value])}) ' if value else ''}{text} {_tiles(g, tiles, hidden)}"
    g.op(f"linalg.pack {x} {text} into {out} : {x.type} -> $", x.element, data, out.dynamic)


@rule(2)
def unpack(g):
    x = g.pick(SIGNLESS, range(2, 6))
    rank = x.rank - g.randint(1, min(2, x.rank // 2))
    tiled, order, text = _tiling(g, rank)
    bounds.require(rank + len(tiled) == x.rank)
    tiles = x.shape[rank:]
    shape, dynamic = ([each[order.index(axis)] for axis in range(rank)] for each in (x.shape, x.dynamic))
    for axis, tile, hidden in zip(tiled, tiles, x.dynamic[rank:], strict=True):
        shape[axis] = shape[axis] * tile - g.choice([0, g.randrange(tile)])
        dynamic[axis] |= hidden
    out, data = g.empty(x.element, shape, dynamic), x.data[_places(shape, tiled, tiles, order)]
    text = f"{text} {_tiles(g, tiles, x.dynamic[rank:])}"
    g.op(f"linalg.unpack {x} {text} into {out} : {x.type} -> $", x.element, data, dynamic)
