"""Ops that have one right answer, and the parts from which the other formulas are made."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ..core.terms import Term, repeat

_FRACTION = {32: 23, 64: 52}  # bits, by the width of the float


def fits(shift: Term) -> Term:
    return shift.compare("ult", shift.width)


def shift_signed(a: Term, b: Term) -> Term:
    return a.apply("arith.shrsi", fits(b).choose(b, b.width - 1))


def floor(x: Term) -> Term:
    return x.apply("math.floor")


def is_odd(whole: Term) -> Term:
    return (floor(0.5 * whole) * 2).compare("one", whole)


def round_even(x: Term) -> Term:
    """lavapipe's own is wrong for f64."""
    below = floor(abs(x))
    excess = abs(x) - below
    return ((excess > 0.5) | (excess.equals(0.5) & is_odd(below))).choose(below + 1, below).signed_as(x)


def magnitude(x: Term) -> Term:
    """The bits without the sign, which are ordered as the sizes are. A driver cannot flush these to zero."""
    return x.bits & (1 << (x.width - 1)) - 1


def is_finite(x: Term) -> Term:
    return magnitude(x) < x.like(math.inf).bits


def is_nan(x: Term) -> Term:
    return magnitude(x) > x.like(math.inf).bits


def at_most(x: Term, top: float) -> Term:
    """A NaN passes."""
    return (x > top).choose(top, x)


def sqrt(x: Term) -> Term:
    return (x < 0).choose(math.nan, x.apply("math.sqrt"))


def polynomial(x: Term, coefficients: Sequence[float]) -> Term:
    """The constant term is first."""
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = total * x + coefficient
    return total


def fit(function: Callable[[float], float], low: float, high: float, degree: int, origin: float = 0) -> list[float]:
    """A polynomial in x - origin, through Chebyshev's points, which is close to the best that one can do."""
    points = (low + high) / 2 + (high - low) / 2 * np.polynomial.chebyshev.chebpts1(degree + 1)
    coefficients = np.linalg.solve(np.vander(points - origin, increasing=True), [function(point) for point in points])
    return [float(coefficient) for coefficient in coefficients]


def add(a: Term, b: Term) -> tuple[Term, Term]:
    """The rounded sum, and what the rounding lost."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


def multiply(a: Term, b: Term) -> tuple[Term, Term]:
    """The rounded product, and what the rounding lost."""
    mask = -1 << (_FRACTION[a.width] + 2) // 2
    a_high, b_high = ((x.bits & mask).cast("bitcast", x.element) for x in (a, b))
    a_low, b_low, product = a - a_high, b - b_high, a * b
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


def fma(a: Term, b: Term, c: Term) -> Term:
    """Vulkan lets a driver round the product."""
    # The product may overflow where the sum does not.
    scale = (abs(a * b) > 2.0**100).choose(a.like(0.25), 1)
    product, product_error = multiply(a * scale, b)
    total, total_error = add(product, c * scale)
    error = product_error + total_error
    result = (is_finite(total) & error.compare("one", 0)).choose(total + error, total) / scale
    return (is_finite(a) & is_finite(b) & ~is_finite(c)).choose(c, result)


def remainder(x: Term, y: Term) -> Term:
    """By long division of the significands. Drivers compute x - y * trunc(x / y), which is rounded."""
    fraction = _FRACTION[x.width]
    spare = x.width - 1 - fraction
    sizes = magnitude(x), magnitude(y)
    x_exponent, y_exponent = ((size >> fraction).apply("arith.maxui", 1) for size in sizes)
    dividend = sizes[0] - (x_exponent - 1 << fraction)
    divisor = (sizes[1] - (y_exponent - 1 << fraction)).apply("arith.maxui", 1)

    def step(rest: Term, gap: Term) -> tuple[Term, Term]:
        shift = gap.apply("arith.minui", spare)
        return (rest << shift) % divisor, gap - shift

    rest, _ = repeat(lambda _, gap: gap > 0, step, dividend % divisor, x_exponent - y_exponent)
    size = rest.cast("sitofp", x.element) * 2.0**-fraction * (y_exponent << fraction).cast("bitcast", x.element)
    undefined = sizes[1].equals(0) | is_nan(y) | ~is_finite(x)
    return undefined.choose(math.nan, (sizes[0] < sizes[1]).choose(x, size.signed_as(x)))
