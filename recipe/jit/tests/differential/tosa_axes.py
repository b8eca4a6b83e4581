"""TOSA's reductions, and its ops that move data."""

import numpy as np

from . import bounds, loops
from .bounds import require
from .elements import ALL, FLOATS, NUMBERS, fitted, known
from .graph import rule
from .tosa_elementwise import extreme, nan_mode, unordered_zeros
from .values import listed

_RANKS = range(1, 6)


def checked_sum(terms, element):
    """No order of the sum may overflow."""
    terms = terms.astype(object if element == "i64" else np.int64)
    for part in (np.maximum(terms, 0), np.minimum(terms, 0)):
        fitted(np.asarray(part.sum(-1)), element)
    return known(terms.sum(-1), element)


@rule(8)
def reduction(g):
    name = g.choice(["sum", "sum", "sum", "product", "max", "max", "min", "all", "any"])
    x = g.pick({"all": ("i1",), "any": ("i1",), "product": FLOATS}.get(name, NUMBERS), _RANKS)
    axis, element, mode = g.randrange(x.rank), x.element, None
    terms = np.moveaxis(x.data, axis, -1)
    if name in ("max", "min"):
        ignore, mode = nan_mode(g)
        data = unordered_zeros(loops.fold(extreme(name, element, ignore), element, terms), element)
    elif name == "sum" and element not in FLOATS:
        data = checked_sum(terms, element)
    else:
        combiner = {"sum": "addf", "product": "mulf", "all": "andi", "any": "ori"}[name]
        data = loops.fold(f"arith.{combiner}", element, terms)
    dynamic = [hidden and n != axis for n, hidden in enumerate(x.dynamic)]
    g.tosa(f"reduce_{name}", [x], element, np.expand_dims(data, axis), dynamic, f"axis = {axis} : i32", mode)


@rule(2)
def argmax(g):
    x, (ignore, mode) = g.pick(NUMBERS, _RANKS), nan_mode(g)
    axis = g.randrange(x.rank)
    terms = np.moveaxis(x.data, axis, -1)
    if x.element in FLOATS:
        nan = np.isnan(terms["low"])
        require(nan == terms["nan"])
        floor = np.fmax.reduce(terms["low"], -1, keepdims=True)
        rivals = terms["high"] >= floor
        require((rivals.sum(-1) <= 1) | (~rivals | (terms["low"] == terms["high"])).all(-1))
        terms = rivals if ignore else np.where(nan.any(-1, keepdims=True), nan, rivals)
    dynamic = x.dynamic[:axis] + x.dynamic[axis + 1 :]
    g.tosa("argmax", [x], "i32", known(terms.argmax(-1), "i32"), dynamic, f"axis = {axis} : i32", mode)


@rule(3)
def reshape(g):
    x = g.pick(ALL)
    g.reshape(x, g.factors(x.data.size, g.randint(x.data.size > 1, 5)))


@rule(3)
def transpose(g):
    x = g.pick(ALL, _RANKS)
    order = g.shuffled(range(x.rank))
    dynamic = [x.dynamic[axis] for axis in order]
    g.tosa("transpose", [x], x.element, x.data.transpose(order), dynamic, f"perms = array<i32: {listed(order)}>")


@rule(2)
def reverse(g):
    x = g.pick(ALL, _RANKS)
    axis = g.randrange(x.rank)
    g.tosa("reverse", [x], x.element, np.flip(x.data, axis), x.dynamic, f"axis = {axis} : i32")


@rule(3)
def cut(g):
    x = g.pick(ALL, _RANKS)
    sizes = [g.choice([1, size, size, g.randint(1, size)]) for size in x.shape]
    starts = [g.randint(0, whole - size) for whole, size in zip(x.shape, sizes, strict=True)]
    data = x.data[tuple(slice(start, start + size) for start, size in zip(starts, sizes, strict=True))]
    g.tosa("slice", [x, g.tosa_shape(starts), g.tosa_shape(sizes)], x.element, data, [False] * x.rank)


def joined(g, x, empty=False):
    """An axis, operands to concatenate along it, the result, and which of its sizes are dynamic."""
    axis = g.randrange(x.rank)
    sizes = [g.choice([x.shape[axis], g.size(5, empty)]) for _ in range(g.choice([0, 1, 1, 1, 2, 4]))]
    parts = g.shuffled([x, *(g.operand(x.element, (*x.shape[:axis], size, *x.shape[axis + 1 :])) for size in sizes)])
    dynamic = [(any if n == axis else all)(part.dynamic[n] for part in parts) for n in range(x.rank)]
    return axis, parts, np.concatenate([part.data for part in parts], axis), dynamic


@rule(3)
def concatenate(g):
    axis, parts, data, dynamic = joined(g, g.pick(ALL, _RANKS))
    g.tosa("concat", parts, parts[0].element, data, dynamic, f"axis = {axis} : i32")


@rule(3)
def pad(g):
    x = g.pick(ALL, _RANKS)
    amounts = [[g.choice([0, 0, 0, 1, 2]) for _ in range(2)] for _ in x.shape]
    value = g.leaf(x.element, g.numbers(x.element, [1]), [False])
    data = loops.padded(x.data, amounts, value.data[0])
    g.tosa("pad", [x, g.tosa_shape([n for pair in amounts for n in pair]), value], x.element, data, x.dynamic)


@rule(2)
def tile(g):
    x = g.pick(ALL, _RANKS)
    multiples = [g.choice([1, 1, 2, 3]) for _ in x.shape]
    g.tosa("tile", [x, g.tosa_shape(multiples)], x.element, np.tile(x.data, multiples), x.dynamic)


@rule(2)
def gather(g):
    x = g.pick(ALL, [3])
    at = g.operand("i32", (x.shape[0], g.size()), (0, x.shape[1] - 1))
    data = x.data[np.arange(x.shape[0])[:, None], at.data]
    g.tosa("gather", [x, at], x.element, data, [x.dynamic[0], at.dynamic[1], x.dynamic[2]])


@rule(2)
def scatter(g):
    x = g.pick(ALL, [3])
    (batches, rows, channels), count = x.shape, g.randint(1, x.shape[1])
    at = g.leaf("i32", np.int32([g.sample(range(rows), count) for _ in range(batches)]))
    updates, data = g.operand(x.element, (batches, count, channels)), x.data.copy()
    data[np.arange(batches)[:, None], at.data] = updates.data
    g.tosa("scatter", [x, at, updates], x.element, data, x.dynamic)


@rule(1)
def fourier(g):
    shape = (g.size(3), g.choice([1, 2, 4, 8]), g.choice([1, 2, 4, 8]))
    parts, inverse = [g.operand("f32", shape, (-100, 100)) for _ in range(g.randint(1, 2))], g.chance(0.5)
    require([bounds.is_exact(part.data) for part in parts])
    z = sum(part.data["low"] * unit for part, unit in zip(parts, (1, 1j), strict=False))
    if len(parts) == 1:
        name, attributes, y = "rfft2d", "", np.fft.rfft2(z)
    else:
        name, attributes = "fft2d", f" {{inverse = {str(inverse).lower()}}}"
        y = np.fft.ifft2(z, norm="forward") if inverse else np.fft.fft2(z)
    # Each term has the error of its angle, as well as that of the sum.
    error = (abs(z).sum((1, 2), keepdims=True) * 2.0**-23 + 2.0**-149) * (z[0].size + 16)
    ends = [bounds.rounded(bounds.between(part - error, part + error, False), "f32") for part in (y.real, y.imag)]
    parts = [g.cast(part, parts[0].dynamic) for part in parts]
    results = [g.value("f32", data, parts[0].dynamic) for data in ends]
    types = f"({listed(part.type for part in parts)}) -> ({listed(result.type for result in results)})"
    g.define(results, f"tosa.{name} {listed(parts)}{attributes} : {types}")
