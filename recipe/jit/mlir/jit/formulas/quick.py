"""Functions of f32 for the CPU, which can fuse a multiply-add, compute in f64 and branch round a rare case.

The literal coefficients are weighted least-squares fits, iterated towards the least maximum relative error.
"""

import math
from collections.abc import Sequence
from functools import reduce

from mlir import ir

from ..core.terms import Operand, Term, any_lane, emit, update_if
from . import circular, exponential
from .exact import at_most, fit

_EXP = (1.0, 1.0, 0.499999934, 0.166665205, 0.0416683899, 0.00836873597, 0.00138145594)
# For x * p(x^2) / q(x^2): p, q, and the x beyond which the function rounds to 1.
_ERF = (
    (1.12837915, 0.190406756, 0.0527487658, 0.00376563042, 0.000284883208, 2.05008746e-06),
    (1.0, 0.502076335, 0.114109235, 0.0149692436, 0.0011625391, 3.8091742e-05),
    3.92,
)
_TANH = (
    (1.0, 0.133803745, 0.0034948144, 2.05963254e-05, 1.33369123e-08),
    (1.0, 0.467136899, 0.0258740397, 0.000328436855, 7.7693108e-07),
    9.01,
)
# Adding one of these rounds a number to an integer, which is then in the low bits.
_ROUNDER = 1.5 * 2**23 + 254  # with twice the exponent's bias
_WIDE_ROUNDER = 1.5 * 2**52
_MOST_FACTORS = 8


def _multiply_add(a: Term, b: Operand, c: Operand) -> Term:
    """Fused, where the processor can."""
    contract = ir.Attribute.parse("#arith.fastmath<contract>")
    (product,) = emit("arith.mulf", [a, a.like(b)], a.type, fastmath=contract)
    return emit("arith.addf", [product, a.like(c)], a.type, fastmath=contract)[0]


def _polynomial(x: Term, coefficients: Sequence[float]) -> Term:
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = _multiply_add(total, x, coefficient)
    return total


def _clamp(x: Term, low: float, high: float) -> Term:
    """A NaN passes."""
    return at_most((x < low).choose(low, x), high)


def _grown(r: Term, rounded: Term) -> Term:
    """exp(r) 2^n. The power is applied in two halves, so that results overflow and underflow as they should.

    At n = -254 both halves are 0. So a masked score of -inf makes no subnormal number, on which processors stall.
    """
    half = rounded.bits >> 1
    first, second = ((part << 23).cast("bitcast", "f32") for part in (half, rounded.bits - half))
    return _polynomial(r, _EXP) * first * second


def exp(x: Term) -> Term:
    x = _clamp(x, -176, 89)
    rounded = _multiply_add(x, 1.442695041, _ROUNDER)
    n = rounded - _ROUNDER
    return _grown(_multiply_add(n, 2.12194440e-4, _multiply_add(n, -0.693359375, x)), rounded)


def exp2(x: Term) -> Term:
    x = _clamp(x, -254, 129)
    rounded = x + _ROUNDER
    return _grown((x - (rounded - _ROUNDER)) * math.log(2), rounded)


def _odd(x: Term, p: Sequence[float], q: Sequence[float], limit: float) -> Term:
    size, square = abs(x), x * x
    ratio = size * _polynomial(square, p) / _polynomial(square, q)
    return ((size >= limit) | (ratio > 1)).choose(1, ratio).signed_as(x)


def erf(x: Term) -> Term:
    return _odd(x, *_ERF)


def tanh(x: Term) -> Term:
    return _odd(x, *_TANH)


def log(x: Term) -> Term:
    n, f = exponential.split(x)
    rest = _polynomial(f, fit(lambda f: (math.log1p(f) - f) / f**2, math.sqrt(0.5) - 1, math.sqrt(2) - 1, 8))
    small = _multiply_add(f * f, rest, n * exponential.LN2_LOW) + f
    special = x.equals(0).choose(-math.inf, (x < 0).choose(math.nan, x))
    return ((x > 0) & (x < math.inf)).choose(_multiply_add(n, exponential.LN2_HIGH, small), special)


def _wide_log2(x: Term) -> Term:
    """Of the size of x, as an f64 with 36 good bits."""
    n, f = (part.to("f64") for part in exponential.split(x))
    s = f / (2 + f)
    series = fit(lambda square: 2 * math.atanh(square**0.5) / square**0.5 / math.log(2), 0, 0.03, 4)
    size = abs(x)
    special = size.equals(0).choose(-math.inf, size).to("f64")
    return ((size > 0) & (size < math.inf)).choose(_multiply_add(s, _polynomial(s * s, series), n), special)


def _narrow_exp2(x: Term) -> Term:
    """Of an f64, as an f32."""
    x = _clamp(x, -200, 200)
    rounded = x + _WIDE_ROUNDER
    scale = (rounded.bits + 1023 << 52).cast("bitcast", "f64")
    return (_polynomial(x - (rounded - _WIDE_ROUNDER), fit(lambda r: 2**r, -0.5, 0.5, 7)) * scale).to("f32")


def power(x: Term, y: Term) -> Term:
    return exponential.power(x, y, lambda x, y: _narrow_exp2(_wide_log2(x) * y.to("f64")))


def constant_power(x: Term, y: float) -> Term | None:
    """If there is a shorter way than `power`."""
    if abs(y) == 0.5:
        root = x.equals(-math.inf).choose(math.inf, abs(x.apply("math.sqrt")))
        return root if y > 0 else 1 / root
    if not (abs(y) <= _MOST_FACTORS and y.is_integer()):
        return None
    base = x if -1 <= y <= 3 else x.to("f64")
    product = reduce(Term.__mul__, [base] * int(abs(y)), base.like(1))
    return (1 / product if y < 0 else product).to("f32")


def cbrt(x: Term) -> Term:
    return _narrow_exp2(_wide_log2(x) * (1 / 3)).signed_as(x)


def atan2(y: Term, x: Term) -> Term:
    return circular.atan2(y.to("f64"), x.to("f64")).to("f32")


def quarter_turns(x: Term) -> tuple[Term, Term]:
    """As `circular.quarter_turns`, which only huge arguments need."""
    # Times 2^-29, the first part of 2/pi has so few bits that its product with an f32 is exact.
    high, low = divmod(circular.TWO_OVER_PI, 1 << 198 - 29)
    size = abs(x).to("f64")
    turns = size * math.ldexp(high, -29)
    rounded = turns + _WIDE_ROUNDER
    fraction = _multiply_add(size, math.ldexp(low, -198), turns - (rounded - _WIDE_ROUNDER))
    usual, huge = (rounded.bits.cast("trunci", "i32"), (fraction * (math.pi / 2)).to("f32")), ~(abs(x) < 2.0**22)

    def slowly() -> list[Term]:
        return [huge.choose(a, b) for a, b in zip(circular.quarter_turns(x), usual, strict=True)]

    n, r = update_if(any_lane(huge), slowly, usual)
    return n, r
