"""exp and log of f32, and the functions that are made from them."""

import math
from collections.abc import Callable

import numpy as np

from ..core.terms import Operand, Term, integer
from .exact import add, at_most, fit, floor, is_finite, is_odd, magnitude, multiply, polynomial, sqrt

# The first part has so few bits that its product with any exponent is exact.
LN2_HIGH = math.floor(math.log(2) * 2**15) / 2**15
LN2_LOW = math.log(2) - LN2_HIGH
_ROOT_HALF = int(np.float32(math.sqrt(0.5)).view(np.int32))


def _reduce(x: Term, correction: Operand = 0.0) -> tuple[Term, Term]:
    """n and q such that exp(x + correction) is 2^n (1 + q), as far as f32 can tell."""
    x = (x < -105).choose(-105, at_most(x, 90))
    n = floor(x * math.log2(math.e) + 0.5)
    r, lost = add(x - n * LN2_HIGH, correction - n * LN2_LOW)
    rest = polynomial(r, [1 / math.factorial(k) for k in range(2, 9)])
    return n.cast("fptosi", integer(32)), r + (lost + r * r * rest)


def _scale(x: Term, n: Term) -> Term:
    """x 2^n, in two steps, since 2^n itself may be out of range."""
    half = n.apply("arith.shrsi", 1)
    first, second = ((part + 127 << 23).cast("bitcast", x.element) for part in (half, n - half))
    return x * first * second


def exp(x: Term, correction: Operand = 0.0) -> Term:
    n, q = _reduce(x, correction)
    return _scale(1 + q, n)


def expm1(x: Term) -> Term:
    n, q = _reduce(x)
    unit = _scale(x.like(1), n)
    return (abs(x) < 2.0**-25).choose(x, (x > 20).choose(_scale(1 + q, n), unit * q + (unit - 1)))


def tanh(x: Term) -> Term:
    grown = expm1(at_most(2 * abs(x), 20))
    return (grown / (grown + 2)).signed_as(x)


def _half_exp(x: Term) -> Term:
    n, q = _reduce(x)
    return _scale(1 + q, n - 1)


def sinh(x: Term) -> Term:
    grown = expm1(abs(x))
    return (abs(x) > 10).choose(_half_exp(abs(x)), 0.5 * (grown + grown / (grown + 1))).signed_as(x)


def cosh(x: Term) -> Term:
    half = _half_exp(abs(x))
    return half + 0.25 / at_most(half, 2.0**64)


def split(x: Term) -> tuple[Term, Term]:
    """n and f such that |x| is 2^n (1 + f), with 1 + f between the square roots of 1/2 and 2."""
    size = magnitude(x)
    subnormal = size < 1 << 23
    bits = subnormal.choose(size.cast("sitofp", x.element).bits, size)
    n = (bits - _ROOT_HALF).apply("arith.shrsi", 23)
    f = (bits - (n << 23)).cast("bitcast", x.element) - 1
    return subnormal.choose(n - 149, n).cast("sitofp", x.element), f


def logarithm(x: Term) -> tuple[Term, Term]:
    """The rounded value, and a correction that is good for six more bits."""
    n, f = split(x)
    # log(1 + f) = 2 atanh(s)
    s = f / (2 + f)
    product, product_error = multiply(s, f)
    s_error = (f - 2 * s - product - product_error) / (2 + f)
    square = s * s
    tail = 2 * s_error * (1 + square) + s * square * polynomial(square, [2 / k for k in range(3, 15, 2)])
    head, head_error = add(n * LN2_HIGH, 2 * s)
    high, low = add(head, head_error + (tail + n * LN2_LOW))
    ordinary = is_finite(x) & (x.bits > 0)
    special = magnitude(x).equals(0).choose(-math.inf, (x.bits < 0).choose(math.nan, x))
    return ordinary.choose(high, special), ordinary.choose(low, 0)


def to_base(x: Term, base: int) -> Term:
    high, low = logarithm(x)
    factor = 1 / math.log(base)
    rounded = float(np.float32(factor))
    product, error = multiply(high, x.like(rounded))
    return is_finite(high).choose(product + (error + (low * rounded + high * (factor - rounded))), high)


def log1p(x: Term) -> Term:
    whole, lost = add(x.like(1), x)
    high, low = logarithm(whole)
    return (abs(x) < 2.0**-25).choose(x, is_finite(high).choose(high + (low + lost / whole), high))


def asinh(x: Term) -> Term:
    size, far = abs(x), abs(x) > 2.0**25
    result = log1p(far.choose(size, size + x * x / (1 + sqrt(1 + x * x))))
    return far.choose(result + math.log(2), result).signed_as(x)


def acosh(x: Term) -> Term:
    excess, far = x - 1, x > 2.0**25
    result = log1p(far.choose(x, excess + sqrt(excess * (x + 1))))
    return (x < 1).choose(math.nan, far.choose(result + math.log(2), result))


def atanh(x: Term) -> Term:
    size = abs(x)
    result = (size < 1).choose(0.5 * log1p(2 * size / (1 - size)), size.equals(1).choose(x.like(math.inf), math.nan))
    return result.signed_as(x)


def _raised(x: Term, y: Term, y_error: Operand = 0.0) -> Term:
    high, low = logarithm(abs(x))
    product, error = multiply(high, y)
    return exp(product, (abs(product) < 105).choose(error + (low * y + high * y_error), 0))


def _unless_one(x: Term, y: Term, result: Term) -> Term:
    return (magnitude(y).equals(0) | x.equals(1) | (x.equals(-1) & y.equals(y))).choose(1, result)


def power(x: Term, y: Term, raised: Callable[[Term, Term], Term] = _raised) -> Term:
    """`raised` gives exp(y log |x|)."""
    size, whole = _unless_one(x, y, raised(x, y)), floor(y).equals(y)
    return ((x < 0) & is_finite(x) & ~whole).choose(math.nan, (whole & is_odd(y)).choose(size.signed_as(x), size))


def integer_power(x: Term, n: Term) -> Term:
    n = n.cast("extsi", integer(32)) if n.width < 32 else n
    # An f32 has no room for the last bits of a large exponent.
    last = (n.compare("sgt", 1 << 24) | (n < -(1 << 24))).choose(n & 255, 0)
    y = (n - last).cast("sitofp", x.element)
    size = _unless_one(x, y, _raised(x, y, last.cast("sitofp", x.element)))
    return (n & 1).equals(1).choose(size.signed_as(x), size)


def _interpolate(function: Callable[[float], float], x: Term, low: float, high: float, degree: int) -> Term:
    middle = float(np.float32((low + high) / 2))
    return polynomial(x - middle, fit(function, low, high, degree, middle))


def erfc(x: Term) -> Term:
    def scaled(t: float) -> float:
        size = 2 / t - 2
        return math.erfc(size) * math.exp(size * size) / t

    size = at_most(abs(x), 10.125)
    t, (square, error) = 2 / (2 + size), multiply(size, size)
    tail = t * _interpolate(scaled, t, 0.16, 1, 11) * exp(-square, -error)
    return (x < 0).choose(2 - tail, tail)


def erf(x: Term) -> Term:
    near = x * _interpolate(lambda square: math.erf(square**0.5) / square**0.5, x * x, 0, 1, 6)
    return (abs(x) < 1).choose(near, (1 - erfc(abs(x))).signed_as(x))
