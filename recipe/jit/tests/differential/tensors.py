"""The ops of the tensor dialect."""

import itertools
import math

import numpy as np

from . import loops
from .elements import ALL, SIGNLESS
from .graph import rule
from .tosa_axes import joined
from .values import listed

_RANKS = range(1, 6)


@rule(4)
def pad(g):
    x = g.pick(SIGNLESS, _RANKS, empty=True)
    low, high = ([g.choice([0, 0, 1, 2]) for _ in x.shape] for _ in range(2))
    first, second, value = g.hidden(x.rank), g.hidden(x.rank), g.scalar(x.element)
    data = loops.padded(x.data, list(zip(low, high, strict=True)), value.data)
    body = f"tensor.yield {value} : {x.element}"
    if g.chance(0.2):
        # The padding depends on where it is.
        other, axis, edge = g.scalar(x.element), g.randrange(x.rank), g.index(1)
        padding = np.where(np.indices(data.shape)[axis] < 1, other.data, value.data)
        data = loops.padded(x.data, list(zip(low, high, strict=True)), padding)
        body = f"""%first = arith.cmpi ult, %i{axis}, {edge} : index
  %padding = arith.select %first, {other}, {value} : {x.element}
  tensor.yield %padding : {x.element}"""
    amounts = f"{'nofold ' * g.chance(0.1)}low{g.mixed(low, first)} high{g.mixed(high, second)}"
    region = f"{{\n^bb0({listed(f'%i{axis}: index' for axis in range(x.rank))}):\n  {body}\n}}"
    dynamic = map(any, zip(x.dynamic, first, second, strict=True))
    g.op(f"tensor.pad {x} {amounts} {region} : {x.type} to $", x.element, data, dynamic)


@rule(3)
def concatenate(g):
    axis, parts, data, dynamic = joined(g, g.pick(ALL, _RANKS, empty=True), empty=True)
    types = listed(part.type for part in parts)
    g.op(f"tensor.concat dim({axis}) {listed(parts)} : ({types}) -> $", parts[0].element, data, dynamic)


def _region(g, x):
    """A strided part of `x`: its text, its index for NumPy, and its shape and dynamic sizes without some unit axes."""
    strides = [g.choice([1, 1, 1, 2, 3]) for _ in x.shape]
    most = [(whole - 1) // stride + 1 for whole, stride in zip(x.shape, strides, strict=True)]
    sizes = [0 if g.hollow and g.chance(0.15) else g.choice([1, n, n, g.randint(1, n)]) for n in most]
    spans = [max(size - 1, 0) * stride for size, stride in zip(sizes, strides, strict=True)]
    offsets = [g.randrange(whole - span) for whole, span in zip(x.shape, spans, strict=True)]
    index = tuple(slice(o, o + size * step, step) for o, size, step in zip(offsets, sizes, strides, strict=True))
    dynamic, steps = g.hidden(x.rank), g.hidden(x.rank) if g.chance(0.3) else [False] * x.rank
    kept = [axis for axis in range(x.rank) if sizes[axis] != 1 or dynamic[axis] or g.chance(0.5)]
    text = f"{g.mixed(offsets)} {g.mixed(sizes, dynamic)} {g.mixed(strides, steps)}"
    return text, index, [sizes[axis] for axis in kept], [dynamic[axis] for axis in kept]


def _extract(g, x, text, index, shape, dynamic):
    return g.op(f"tensor.extract_slice {x}{text} : {x.type} to $", x.element, x.data[index].reshape(shape), dynamic)


@rule(5)
def extract_slice(g):
    x = g.pick(ALL, _RANKS)
    _extract(g, x, *_region(g, x))


@rule(5)
def insert_slice(g):
    x = g.pick(ALL, _RANKS)
    text, index, shape, dynamic = region = _region(g, x)
    if g.chance(0.3):
        # A part that is read, changed and written back is what bufferization does in place.
        old, axes = _extract(g, x, *region), g.shuffled(range(len(shape)))
        part = old
        if old.data.size and axes:
            data, attribute = np.flip(old.data, axes[0]), f"axis = {axes[0]} : i32"
            part = g.tosa("reverse", [old], x.element, data, dynamic, attribute)
    else:
        part = g.operand(x.element, shape)
    part, data = g.cast(part, dynamic), x.data.copy()
    data[index] = part.data.reshape(data[index].shape)
    g.op(f"tensor.insert_slice {part} into {x}{text} : {part.type} into $", x.element, data, x.dynamic)


@rule(4)
def expand(g):
    x = g.pick(ALL, range(5), empty=True)
    counts = [1] * x.rank
    for _ in range(g.randint(1, min(2, 5 - x.rank)) if x.rank else 0):
        counts[g.randrange(x.rank)] += 1
    groups, shape, dynamic = [], [], []
    for size, hidden, count in zip(x.shape, x.dynamic, counts, strict=True):
        groups.append(list(range(len(shape), len(shape) + count)))
        shape += g.factors(size, count)
        dynamic += g.shuffled([hidden, *(hidden and g.chance(0.6) for _ in range(count - 1))])
    shape, dynamic = shape or [1], dynamic or [False]
    text = f"tensor.expand_shape {x} {groups} output_shape {g.mixed(shape, dynamic)} : {x.type} into $"
    g.op(text, x.element, x.data.reshape(shape), dynamic)


@rule(4)
def collapse(g):
    x = g.pick(ALL, range(2, 6), empty=True)
    cuts = [0, *sorted(g.sample(range(1, x.rank), g.randrange(x.rank - 1))), x.rank]
    groups = [list(range(*pair)) for pair in itertools.pairwise(cuts)]
    if x.data.size == 1 and not any(x.dynamic) and g.chance(0.5):
        groups = []
    shape = [math.prod(x.shape[axis] for axis in group) for group in groups]
    dynamic = [any(x.dynamic[axis] for axis in group) for group in groups]
    g.op(f"tensor.collapse_shape {x} {groups} : {x.type} into $", x.element, x.data.reshape(shape), dynamic)


@rule(1)
def reshape(g):
    x = g.pick(ALL, _RANKS, empty=True)
    shape = g.factors(x.data.size, g.randint(1, 4))
    text = f"tensor.from_elements {listed(map(g.index, shape))} : $"
    sizes = g.op(text, "index", shape, [False], shared=False)
    text = f"tensor.reshape {x}({sizes}) : ({x.type}, {sizes.type}) -> $"
    g.op(text, x.element, x.data.reshape(shape), g.hidden(len(shape)))


@rule(1)
def cast(g):
    x = g.pick(ALL, _RANKS, empty=True)
    g.op(f"tensor.cast {x} : {x.type} to $", x.element, x.data, g.hidden(x.rank))


@rule(1)
def insert(g):
    x = g.pick(SIGNLESS)
    at, value, data = tuple(map(g.randrange, x.shape)), g.scalar(x.element), x.data.copy()
    data[at] = value.data
    g.op(f"tensor.insert {value} into {x}{g.mixed(at, [True] * x.rank)} : $", x.element, data, x.dynamic)


@rule(1)
def splat(g):
    x = g.pick(SIGNLESS, empty=True)
    value, sizes = g.scalar(x.element), [size for size, hidden in zip(x.shape, x.dynamic, strict=True) if hidden]
    text = f"tensor.splat {value}{g.mixed(sizes, [True] * len(sizes)) if sizes else ''} : $"
    g.op(text, x.element, np.broadcast_to(value.data, x.shape), x.dynamic)
