"""The reference for the ops of arith and math. Each function takes the element type, and then the operands."""

import math
import operator

import numpy as np
from kit import DTYPES

from . import bounds
from .bounds import require
from .elements import FLOATS, HALVES, INTEGERS, fitted, known, limits, width


def _exact(function):
    return lambda element, *operands: bounds.rounded(bounds.apply(function, *operands), element)


def _near(function, f32=2, halves=1):
    """The numbers are units in the last place. In f64 the reference has an error of its own."""

    def reference(element, *operands):
        ulps = halves if element in HALVES else f32 if element == "f32" else 4
        return bounds.widened(bounds.apply(function, *operands), element, ulps)

    return reference


def _periodic(function):
    def reference(element, x):
        spread = np.where(bounds.is_exact(x), 0, x["high"] - x["low"])
        require(spread < 1)
        y = _near(function, 8)(element, x)
        loose = bounds.between(y["low"] - spread, y["high"] + spread, y["nan"])
        return np.where(spread == 0, y, bounds.outward(loose, element))

    return reference


def _power(element, x, y):
    require((x["low"] > 0) | (bounds.is_exact(x) & bounds.is_exact(y)))
    return _near(np.power)(element, x, y)


def _log1p(element, x):
    require((x["low"] < -1) == (x["high"] < -1))
    return _near(np.log1p)(element, x)


def _propagating(function):
    return _exact(lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, function(a, b)))


def _ignoring(function):
    return lambda _, a, b: bounds.either_zero(bounds.apply(function, a, b))


def _round_away(x):
    return np.copysign(np.where(abs(x - np.trunc(x)) == 0.5, np.ceil(abs(x)), np.rint(x)), x)


def sigmoid(element, x):
    """TOSA lets a subnormal result be zero."""
    y = _near(lambda x: np.exp(np.minimum(x, 0)) / (1 + np.exp(-abs(x))), 12, 3)(element, x)
    return bounds.between(np.where(y["low"] < bounds.least_normal(element), 0, y["low"]), y["high"], y["nan"])


def unsigned(x):
    return np.asarray(x).view(f"uint{8 * x.itemsize}")


def _wrapping(function):
    return lambda element, *operands: known(function(*operands), element)


def _as_unsigned(function):
    return lambda element, *operands: known(function(*map(unsigned, operands)), element)


def _division(function, signed=True):
    def reference(element, a, b):
        require(b != 0)
        require(not signed or ~((a == limits(element)[0]) & (b == -1)))
        return (_wrapping if signed else _as_unsigned)(function)(element, a, b)

    return reference


def _shift(reference):
    def checked(element, a, b):
        require((b >= 0) & (b < width(element)))
        return reference(element, a, b)

    return checked


def _each(function):
    return _wrapping(lambda x: np.vectorize(function, otypes=[int])(unsigned(x).astype(object), 8 * x.itemsize))


FLOAT_UNARY = {
    "arith.negf": _exact(np.negative),
    "math.absf": _exact(np.abs),
    "math.ceil": _exact(np.ceil),
    "math.floor": _exact(np.floor),
    "math.trunc": _exact(np.trunc),
    "math.round": _exact(_round_away),
    "math.roundeven": _exact(np.rint),
    "math.sqrt": _exact(np.sqrt),
    "math.rsqrt": _near(lambda x: 1 / np.sqrt(x), halves=2),
    "math.exp": _near(np.exp, 8),
    "math.erf": _near(np.vectorize(math.erf, otypes=[float]), 8),
    "math.tanh": _near(np.tanh, 8),
    "math.exp2": _near(np.exp2),
    "math.expm1": _near(np.expm1),
    "math.log": _near(np.log),
    "math.log2": _near(np.log2),
    "math.log1p": _log1p,
    "math.atan": _near(np.arctan, 8),
    "math.sin": _periodic(np.sin),
    "math.cos": _periodic(np.cos),
}
FLOAT_BINARY = {
    "arith.addf": _exact(np.add),
    "arith.subf": _exact(np.subtract),
    "arith.mulf": bounds.multiply,
    "arith.divf": _exact(np.divide),
    "arith.maximumf": _propagating(bounds.greater),
    "arith.minimumf": _propagating(bounds.lesser),
    "arith.maxnumf": _ignoring(bounds.greater),
    "arith.minnumf": _ignoring(bounds.lesser),
    "math.powf": _power,
}
INTEGER_UNARY = {
    "math.absi": lambda element, x: fitted(np.asarray(abs(x.astype(object))), element),
    "math.ctlz": _each(lambda x, bits: bits - x.bit_length()),
    "math.ctpop": _each(lambda x, _: x.bit_count()),
}
BITWISE = {
    "arith.andi": _wrapping(operator.and_),
    "arith.ori": _wrapping(operator.or_),
    "arith.xori": _wrapping(operator.xor),
}
DIVISIONS = {
    "arith.divsi": _division(lambda a, b: (a - np.fmod(a, b)) // b),
    "arith.remsi": _division(np.fmod),
    "arith.floordivsi": _division(operator.floordiv),
    "arith.ceildivsi": _division(lambda a, b: a // b + (a % b != 0)),
    "arith.divui": _division(operator.floordiv, signed=False),
    "arith.remui": _division(operator.mod, signed=False),
}
SHIFTS = {
    "arith.shli": _shift(_as_unsigned(operator.lshift)),
    "arith.shrui": _shift(_as_unsigned(operator.rshift)),
    "arith.shrsi": _shift(_wrapping(operator.rshift)),
}
INTEGER_BINARY = {
    "arith.addi": _wrapping(np.add),
    "arith.subi": _wrapping(np.subtract),
    "arith.muli": _wrapping(np.multiply),
    "arith.maxsi": _wrapping(np.maximum),
    "arith.minsi": _wrapping(np.minimum),
    "arith.maxui": _as_unsigned(np.maximum),
    "arith.minui": _as_unsigned(np.minimum),
    **BITWISE,
}
UNARY = FLOAT_UNARY | INTEGER_UNARY
OPS = UNARY | FLOAT_BINARY | INTEGER_BINARY | DIVISIONS | SHIFTS
RELATIONS = {"eq": "=", "ne": "<>", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


def ops_of(element):
    if element in FLOATS:
        return [*FLOAT_UNARY, *FLOAT_BINARY, *["arith.addf", "arith.subf", "arith.mulf"] * 5]
    return [*INTEGER_UNARY, *INTEGER_BINARY, *DIVISIONS, *SHIFTS] if element in INTEGERS else [*BITWISE]


def compare(element, a, b, true_for):
    if element in FLOATS:
        return bounds.compare(a, b, true_for)
    return np.asarray(((a < b) & ("<" in true_for)) | ((a == b) & ("=" in true_for)) | ((a > b) & (">" in true_for)))


def _to_float(x, element):
    """Rounds once: what f64 would drop of a long integer is first gathered in one low bit."""
    if x.itemsize == 8 and element != "f64":
        sticky = (x >> 12 << 12) | ((x & 4095) != 0).astype(x.dtype) << 11
        x = np.where(abs(x.astype(float)) < 2.0**53, x, sticky)
    return bounds.rounded(bounds.exactly(x), element)


def whole(x, function):
    """Python's integers, with infinities beyond every integer type."""
    low, high = (function(np.clip(x[end], -(2.0**65), 2.0**65)) for end in ("low", "high"))
    require(~x["nan"] & (low == high))
    return np.vectorize(int, otypes=[object])(low)


def convert(x, source, target, signed=True):
    """As arith's casts do."""
    if source in FLOATS:
        if target in FLOATS:
            return bounds.rounded(x, target)
        return known(fitted(whole(x, np.trunc), target if signed else f"u{target}"), target)
    if target == "i1":
        return np.asarray(x if source == "i1" else x & 1 != 0)
    x = (-x.astype(np.int8) if source == "i1" else x) if signed else unsigned(x)
    return _to_float(np.asarray(x), target) if target in FLOATS else np.asarray(x).astype(DTYPES[target])


def cast_name(source, target, signed):
    """None if no single op does it."""
    sign = "si" if signed else "ui"
    if (source in FLOATS) != (target in FLOATS):
        return f"arith.{sign}tofp" if target in FLOATS else None if target == "i1" else f"arith.fpto{sign}"
    if width(source) == width(target):
        return None
    if source in FLOATS:
        return "arith.extf" if width(source) < width(target) else "arith.truncf"
    return f"arith.ext{sign}" if width(source) < width(target) else "arith.trunci"
