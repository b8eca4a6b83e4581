"""Spell out the ops that Vulkan lacks, leaves undefined in part, or allows a driver to get far wrong.

Vulkan asks of `log` and `sin` only a small absolute error, in a small range, and says nothing of infinities. The
formulas chosen here need only the four operations and `sqrt`, so on any driver their error is a few units in the last
place.
"""

import operator
from collections.abc import Callable
from functools import reduce

from mlir import ir

from ..core.editing import replace, walk
from ..core.formulas import by_lane, substitute
from ..core.terms import Term, before, lanes
from ..formulas import circular, exact, exponential
from ..upstream import device_arithmetic

ANY_WIDTH: dict[str, Callable[..., Term]] = {
    "arith.remf": exact.remainder,
    "arith.remsi": device_arithmetic.remainder,
    "arith.shli": lambda a, b: exact.fits(b).choose(a << b, 0),
    "arith.shrui": lambda a, b: exact.fits(b).choose(a >> b, 0),
    "arith.shrsi": exact.shift_signed,
    "math.fma": exact.fma,
    "math.isfinite": exact.is_finite,
    "math.isinf": lambda x: ~(exact.is_finite(x) | exact.is_nan(x)),
    "math.isnan": exact.is_nan,
    "math.roundeven": exact.round_even,
    "math.rsqrt": lambda x: 1 / exact.sqrt(x),
    "math.sqrt": exact.sqrt,
    "math.trunc": lambda x: exact.floor(abs(x)).signed_as(x),
}

_OF_F32: dict[str, Callable[..., Term]] = {
    "math.acos": circular.acos,
    "math.acosh": exponential.acosh,
    "math.asin": circular.asin,
    "math.asinh": exponential.asinh,
    "math.atan": circular.atan,
    "math.atan2": circular.atan2,
    "math.atanh": exponential.atanh,
    "math.cos": circular.cos,
    "math.cosh": exponential.cosh,
    "math.erf": exponential.erf,
    "math.erfc": exponential.erfc,
    "math.exp": exponential.exp,
    "math.exp2": lambda x: exponential.power(x.like(2), x),
    "math.expm1": exponential.expm1,
    "math.fpowi": exponential.integer_power,
    "math.log": lambda x: exponential.logarithm(x)[0],
    "math.log10": lambda x: exponential.to_base(x, 10),
    "math.log1p": exponential.log1p,
    "math.log2": lambda x: exponential.to_base(x, 2),
    "math.powf": exponential.power,
    "math.sin": circular.sin,
    "math.sinh": exponential.sinh,
    "math.tan": circular.tan,
    "math.tanh": exponential.tanh,
}


def expand(module: ir.Module) -> None:
    substitute(module, {name: by_lane(formula) for name, formula in (ANY_WIDTH | _OF_F32).items()})
    # The checks of a vector's divisors end in these, which upstream does not convert.
    kinds = {
        ir.Attribute.parse("#vector.kind<and>"): operator.and_,
        ir.Attribute.parse("#vector.kind<or>"): operator.or_,
    }
    for op in walk(module.operation, "vector.reduction"):
        if combine := kinds.get(op.attributes["kind"]):
            with before(op):
                replace(op, [reduce(combine, [lane for value in op.operands for lane in lanes(Term(value))]).value])
