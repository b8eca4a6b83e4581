"""The trigonometric functions of f32, and their inverses."""

import math
from collections.abc import Callable

from ..core.terms import Term, emit, integer
from .exact import is_finite, is_nan, magnitude, polynomial, sqrt

Reduction = Callable[[Term], tuple[Term, Term]]

TWO_OVER_PI = 0x28BE60DB9391054A7F09D5F47D4D377036D8A5664F10E4107F
"""Times 2^198."""


def quarter_turns(x: Term) -> tuple[Term, Term]:
    """n and r such that |x| is n pi/2 + r, but for whole turns, and |r| is at most pi/4."""
    size = magnitude(x)
    significand, shift = size & (1 << 23) - 1 | 1 << 23, 254 - (size >> 23)
    # Of 2/pi, higher bits than these 96 add whole turns, and lower ones too little to matter.
    words = []
    for position in range(4):
        word = size.like(0)
        for skipped in range(5):
            word = (shift >> 5).equals(skipped).choose(TWO_OVER_PI >> 32 * (position + skipped), word)
        words.append(word)
    shift &= 31
    low, middle, high = (words[n] >> shift | words[n + 1] << 1 << 31 - shift for n in range(3))

    # The product has two bits of quarter turns, and then a fraction.
    _, from_low = emit("arith.mului_extended", [significand, low], size.type, size.type)
    second, from_middle = emit("arith.mului_extended", [significand, middle], size.type, size.type)
    second += from_low
    first = significand * high + from_middle + second.compare("ult", from_low).cast("extui", integer(32))
    n = first + (1 << 29) >> 30
    first += (second >> 31) - (n << 30)
    r = (first.cast("sitofp", x.element) + second.cast("sitofp", x.element) * 2.0**-32) * (math.pi / 2**31)
    near = abs(x) < math.pi / 4
    return near.choose(0, n), is_finite(x).choose(near.choose(abs(x), r), math.nan)


def _sine_and_cosine(r: Term) -> tuple[Term, Term]:
    square = r * r
    odd, even = ([(-1) ** (k // 2) / math.factorial(k) for k in range(start, 11, 2)] for start in (3, 2))
    return r + r * square * polynomial(square, odd), 1 + square * polynomial(square, even)


def _turned(n: Term, r: Term) -> Term:
    """The sine of n pi/2 + r."""
    sine, cosine = _sine_and_cosine(r)
    size = (n & 1).equals(0).choose(sine, cosine)
    return (n & 2).equals(0).choose(size, -size)


def sin(x: Term, reduce: Reduction = quarter_turns) -> Term:
    result = _turned(*reduce(x))
    return (x.bits < 0).choose(-result, result)


def cos(x: Term, reduce: Reduction = quarter_turns) -> Term:
    n, r = reduce(x)
    return _turned(n + 1, r)


def tan(x: Term, reduce: Reduction = quarter_turns) -> Term:
    n, r = reduce(x)
    sine, cosine = _sine_and_cosine(r)
    result = (n & 1).equals(0).choose(sine / cosine, -cosine / sine)
    return (x.bits < 0).choose(-result, result)


def _other_side(x: Term) -> Term:
    """Of a right triangle whose longest side is 1."""
    return sqrt((1 - x) * (1 + x))


def atan2(y: Term, x: Term) -> Term:
    height, length = abs(y), abs(x)
    steep = magnitude(y) > magnitude(x)
    ratio = steep.choose(length, height) / steep.choose(height, length)
    ratio = height.equals(length).choose(height.equals(0).choose(x.like(0), 1), ratio)
    far = ratio > math.tan(math.pi / 8)
    t = far.choose((ratio - 1) / (ratio + 1), ratio)
    angle = t + t * (t * t) * polynomial(t * t, [(-1) ** (k // 2) / k for k in range(3, 19, 2)])
    angle = far.choose(angle + math.pi / 4, angle)
    angle = steep.choose(math.pi / 2 - angle, angle)
    angle = (x.bits < 0).choose(math.pi - angle, angle)
    return (is_nan(x) | is_nan(y)).choose(math.nan, angle.signed_as(y))


def atan(x: Term) -> Term:
    return atan2(x, x.like(1))


def asin(x: Term) -> Term:
    return atan2(x, _other_side(x))


def acos(x: Term) -> Term:
    return atan2(_other_side(x), x)
