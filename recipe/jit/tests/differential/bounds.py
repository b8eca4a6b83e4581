"""What a float may be: for each element an interval, in which -0 lies below +0, and whether it may be NaN.

An op that IEEE 754 defines maps exact values to exact values. Only what mlir.jit leaves open widens an interval: the
order of a sum, a fused multiply-add, and the last places of an elementary function.
"""

import itertools
from functools import reduce

import numpy as np

# As records, so that NumPy moves them as it moves numbers. The ends are NaN where only NaN is right.
BOUNDS = np.dtype([("low", float), ("high", float), ("nan", bool)])
# The bits of precision, and the greatest exponent.
FORMATS = {"f16": (11, 15), "bf16": (8, 127), "f32": (24, 127), "f64": (53, 1023)}


class Undefined(Exception):
    """The op has no single right result for these operands, so the generator tries another."""


def require(condition):
    if not np.all(condition):
        raise Undefined


def largest(element):
    bits, exponent = FORMATS[element]
    return (2 - 2.0 ** (1 - bits)) * 2.0**exponent


def least_normal(element):
    return 2.0 ** (1 - FORMATS[element][1])


def accumulator(element):
    return "f64" if element == "f64" else "f32"


def ulp(numbers, element):
    return np.ldexp(1.0, np.frexp(np.maximum(abs(numbers), least_normal(element)))[1] - FORMATS[element][0])


def between(low, high, nan):
    result = np.empty(np.broadcast(low, high, nan).shape, BOUNDS)
    result["low"], result["high"], result["nan"] = low, high, nan
    return result


def exactly(numbers):
    numbers = np.asarray(numbers).astype(float)
    return between(numbers, numbers, np.isnan(numbers))


def is_exact(x):
    single = (x["low"] == x["high"]) & (np.signbit(x["low"]) == np.signbit(x["high"]))
    return np.isnan(x["low"]) | (single & ~x["nan"])


def is_finite(x):
    return np.isfinite(x["low"]) & np.isfinite(x["high"]) & ~x["nan"]


def magnitude(x):
    return np.maximum(abs(x["low"]), abs(x["high"]))


def lesser(a, b):
    """Ignores NaN."""
    return np.where(a == b, np.where(np.signbit(a), a, b), np.fmin(a, b))


def greater(a, b):
    return -lesser(-a, -b)


def contains(x, numbers):
    numbers = np.asarray(numbers).astype(float)

    def ordered(a, b):
        return (a < b) | ((a == b) & (np.signbit(a) >= np.signbit(b)))

    return np.where(np.isnan(numbers), x["nan"], ordered(x["low"], numbers) & ordered(numbers, x["high"]))


def hull(a, b):
    return between(lesser(a["low"], b["low"]), greater(a["high"], b["high"]), a["nan"] | b["nan"])


def _corners(x):
    if is_exact(x).all():
        return [x["low"]]
    across = np.signbit(x["low"]) & ~np.signbit(x["high"])
    others = [(across, -0.0), (across, 0.0), (x["nan"] & ~np.isnan(x["low"]), np.nan)]
    return [x["low"], x["high"], *(np.where(where, number, x["low"]) for where, number in others if where.any())]


def apply(function, *operands):
    """`function` must be monotonic in each operand on each side of zero. The result is not rounded."""
    results = [function(*corner) for corner in itertools.product(*map(_corners, operands))]
    return between(reduce(lesser, results), reduce(greater, results), reduce(np.logical_or, map(np.isnan, results)))


def nearest(numbers, element, direction=np.rint):
    step = ulp(numbers, element)
    result = np.where(np.isfinite(numbers), direction(numbers / step) * step, numbers)
    return np.where(abs(result) > largest(element), np.copysign(np.inf, result), result)


def rounded(x, element):
    return between(nearest(x["low"], element), nearest(x["high"], element), x["nan"])


def outward(x, element):
    """Holds `x` whether or not it is rounded."""

    def down(numbers):
        floor = nearest(numbers, element, np.floor)
        return np.where(np.isfinite(numbers), np.minimum(floor, largest(element)), floor)

    return between(down(x["low"]), -down(-x["high"]), x["nan"])


def widened(x, element, ulps):
    """Zeros, infinities and signs stay as they are."""

    def move(numbers, by):
        moved = np.copysign(np.maximum(abs(numbers) + np.sign(numbers) * by * ulp(numbers, element), 0), numbers)
        return np.where(np.isfinite(numbers), moved, numbers)

    return rounded(between(move(x["low"], -ulps), move(x["high"], ulps), x["nan"]), element)


def either_zero(x):
    return between(np.where(x["low"] == 0, -0.0, x["low"]), np.where(x["high"] == 0, 0.0, x["high"]), x["nan"])


def multiply(element, a, b):
    """A product of f32 or f64 may be fused into the addition that reads it, and is then not rounded."""
    x = apply(np.multiply, a, b)
    if element != "f64":
        return outward(x, element) if element == "f32" else rounded(x, element)
    short = [is_exact(y) & (nearest(y["low"], "f32") == y["low"]) for y in (a, b)]
    absorbing = [is_exact(y) & ((y["low"] == 0) | np.isinf(y["low"])) for y in (a, b)]
    loose = between(np.nextafter(x["low"], -np.inf), np.nextafter(x["high"], np.inf), x["nan"])
    return np.where((short[0] & short[1]) | absorbing[0] | absorbing[1], x, loose)


def total(terms, element):
    """The sum over the last axis, in any order and in the precision of `element`."""
    bits, finite = FORMATS[element][0], np.isfinite
    low, high = (np.where(finite(terms[end]), terms[end], 0) for end in ("low", "high"))
    sizes = np.maximum(abs(low), abs(high))
    size = sizes.sum(-1)
    # The reference's own sum is no better than the compiler's in f64.
    error = np.count_nonzero(sizes, -1) * size * 2.0**-bits * (2.02 if element == "f64" else 1.01)
    # Multiples of 1/256 add up exactly while no sum outgrows the precision.
    whole = ((low == high) & (low * 256 == np.rint(low * 256))).all(-1) & (size * 256 <= 2.0**bits)
    error = np.where(whole, 0, error)
    up = (terms["high"] == np.inf).any(-1) | ~(np.maximum(high, 0).sum(-1) + error <= largest(element))
    down = (terms["low"] == -np.inf).any(-1) | ~(np.maximum(-low, 0).sum(-1) + error <= largest(element))
    ends = [np.where(down, -np.inf, low.sum(-1) - error), np.where(up, np.inf, high.sum(-1) + error)]
    surely_up, surely_down = (terms["low"] == np.inf).any(-1), (terms["high"] == -np.inf).any(-1)
    surely_nan = np.isnan(terms["low"]).any(-1) | (surely_up & surely_down)
    ends = [np.select([surely_nan, surely_up, surely_down], [np.nan, np.inf, -np.inf], end) for end in ends]
    return either_zero(rounded(between(*ends, terms["nan"].any(-1) | (up & down)), element))


def product(factors, element):
    """Over the last axis, in any order. No order may overflow or underflow."""
    require(is_exact(factors))
    numbers = factors["low"]
    sizes = np.where(np.isfinite(numbers) & (numbers != 0), abs(numbers), 1)
    require(np.maximum(sizes, 1).prod(-1) < largest(element) / 4)
    require(np.minimum(sizes, 1).prod(-1) > least_normal(element) * 4)
    return widened(exactly(numbers.prod(-1)), element, numbers.shape[-1] * (2 if element == "f64" else 1.5))


def compare(a, b, true_for):
    """`true_for` has some of `<`, `=`, `>`, and `?` for unordered."""
    possible = {
        "<": a["low"] < b["high"],
        "=": (a["low"] <= b["high"]) & (b["low"] <= a["high"]),
        ">": a["high"] > b["low"],
        "?": a["nan"] | b["nan"],
    }
    true, false = (np.any([v for k, v in possible.items() if (k in true_for) == wanted], 0) for wanted in (1, 0))
    require(true != false)
    return np.asarray(true)
