"""The arithmetic of the complex dialect, as real arithmetic.

Upstream folds `(a + b) - b` and `log(exp(a))` to `a`, and its formulas cancel or overflow where the result does not.
These are computed in f64. A sum or a product keeps its own type, as in NumPy.
"""

import math
from collections.abc import Callable

from mlir import ir

from ..core.formulas import Rule, substitute
from ..core.terms import Term, emit

Pair = tuple[Term, Term]

_LARGEST_EXPONENT = 709.0
_SCALE = 2.0**600  # its root is exact
_FAR = 2.0**500  # beyond this or its inverse, squares come near the ends of the range


def _either(condition: Term, a: tuple[Term | float, Term | float], b: Pair) -> Pair:
    return condition.choose(a[0], b[0]), condition.choose(a[1], b[1])


def _times(a: Term, b: Term) -> Term:
    """Zero times anything is zero."""
    product = a * b
    return (product.is_nan() & (a.equals(0) | b.equals(0))).choose(0, product)


def _is_infinite(x: Term) -> Term:
    return abs(x).equals(math.inf)


def _scale(*parts: Term) -> Term:
    """A power of two, by which the parts can be squared."""
    size = abs(parts[0])
    for part in parts[1:]:
        size = (abs(part) > size).choose(abs(part), size)
    return (size > _FAR).choose(1 / _SCALE, (size < 1 / _FAR).choose(_SCALE, size.like(1)))


def _length(x: Term, y: Term) -> Pair:
    """The modulus times a scale, and the scale."""
    scale = _scale(x, y)
    a, b = x * scale, y * scale
    return (_is_infinite(x) | _is_infinite(y)).choose(math.inf, (a * a + b * b).apply("math.sqrt")), scale


def _abs(x: Term, y: Term) -> Term:
    length, scale = _length(x, y)
    return length / scale


def _sign(x: Term, y: Term) -> Pair:
    length, scale = _length(x, y)
    up, down = _either(scale > 1, (scale, 1), (scale.like(1), scale))
    a, b = (_is_infinite(part).choose(part.like(1).signed_as(part), part * up / length * down) for part in (x, y))
    return _either(length.equals(0), (x, y), _either(_is_infinite(x) & _is_infinite(y), (math.nan, math.nan), (a, b)))


def _multiply(a: Term, b: Term, c: Term, d: Term) -> Pair:
    return a * c - b * d, a * d + b * c


def _divide(a: Term, b: Term, c: Term, d: Term) -> Pair:
    def scale(x: Term, y: Term) -> Term:
        tiny = (abs(x) < 2.0**-960) & (abs(y) < 2.0**-960)
        return ((abs(x) > 2.0**1022) | (abs(y) > 2.0**1022)).choose(0.25, tiny.choose(2.0**110, x.like(1)))

    # Upstream's is right for zeros and infinities, and for numbers that are not at the ends of the range.
    top, bottom = scale(a, b), scale(c, d)
    x, y = _parts(_join(a * top, b * top).apply("complex.div", _join(c * bottom, d * bottom)))
    return x * (bottom / top), y * (bottom / top)


def _sqrt(x: Term, y: Term) -> Pair:
    length, scale = _length(x, y)
    large = ((abs(x) * scale + length) * 0.5).apply("math.sqrt") / scale.apply("math.sqrt")
    small = length.equals(0).choose(y, y / (large * 2))
    return _either(_is_infinite(y), (math.inf, y), _either(x < 0, (abs(small), large.signed_as(y)), (large, small)))


def _rsqrt(x: Term, y: Term) -> Pair:
    length, scale = _length(x, y)
    root, back = ((abs(x) * scale + length) * 0.5).apply("math.sqrt"), scale.apply("math.sqrt")
    large, small = root / length * back, -y * scale / (root * length * 2) * back
    result = _either(x < 0, (abs(small), large.signed_as(-y)), (large, small))
    result = _either(_is_infinite(length), (0, y.like(0).signed_as(-y)), result)
    return _either(length.equals(0), (math.inf, math.nan), result)


def _reduced(x: Term) -> tuple[Term, Callable[[Term], Term]]:
    """A smaller exponent, and what multiplies a number by the rest of the exponential."""
    once, twice, factor = x > _LARGEST_EXPONENT, x > 2 * _LARGEST_EXPONENT, math.exp(_LARGEST_EXPONENT)
    rest = x - once.choose(_LARGEST_EXPONENT, x.like(0)) - twice.choose(_LARGEST_EXPONENT, x.like(0))
    return rest, lambda value: value * once.choose(factor, x.like(1)) * twice.choose(factor, x.like(1))


def _exp(x: Term, y: Term) -> Pair:
    rest, grow = _reduced(x)
    size = rest.apply("math.exp")
    a, b = (_times(grow(y.apply(name)), size) for name in ("math.cos", "math.sin"))
    return (x.equals(math.inf) & a.is_nan()).choose(x, a), b


def _expm1(x: Term, y: Term) -> Pair:
    (a, b), half = _exp(x, y), (y * 0.5).apply("math.sin")
    return (abs(x) < 1).choose(x.apply("math.expm1") * y.apply("math.cos") - half * half * 2, a - 1), b


def _log(x: Term, y: Term) -> Pair:
    length, scale = _length(x, y)
    # Near the unit circle, the sum of the squares less 1 needs the bits that the squares have lost.
    a, b = _either(abs(x) > abs(y), (x, y), (y, x))
    p, q = a * a, b * b
    excess = (p - 1 + q) + (a.apply("math.fma", a, -p) + b.apply("math.fma", b, -q))
    far = length.apply("math.log") - (scale > 1).choose(
        math.log(_SCALE), (scale < 1).choose(-math.log(_SCALE), x.like(0))
    )
    return (abs(excess) < 0.5).choose(excess.apply("math.log1p") * 0.5, far), y.apply("math.atan2", x)


def _log1p(x: Term, y: Term) -> Pair:
    (a, b), excess = _log(x + 1, y), x * (x + 2) + y * y
    return ((abs(x) < 0.5) & (abs(y) < 0.5)).choose(excess.apply("math.log1p") * 0.5, a), b


def _hyperbolic(p: Term, q: Term, y: Term) -> Pair:
    """p cosh(y) and q sinh(y)."""
    rest, grow = _reduced(abs(y))
    cosh, sinh = rest.apply("math.cosh"), rest.apply("math.sinh")
    half = (cosh + sinh) * 0.5
    cosh, sinh = _either(abs(y) > _LARGEST_EXPONENT, (half, half), (cosh, sinh))
    return _times(grow(p), cosh), _times(grow(q), sinh.signed_as(y))


def _sin(x: Term, y: Term) -> Pair:
    return _hyperbolic(x.apply("math.sin"), x.apply("math.cos"), y)


def _cos(x: Term, y: Term) -> Pair:
    return _hyperbolic(x.apply("math.cos"), -x.apply("math.sin"), y)


def _tanh(x: Term, y: Term) -> Pair:
    sinh, sin, cos = x.apply("math.sinh"), y.apply("math.sin"), y.apply("math.cos")
    bottom = sinh * sinh + cos * cos
    real = sinh * (sinh * sinh + 1).apply("math.sqrt") / bottom
    near = x.equals(0).choose(x, real), y.equals(0).choose(y, sin * cos / bottom)
    decay = (-abs(x)).apply("math.exp")
    far = x.like(1).signed_as(x), _times(sin * cos * 4 * decay, decay)
    return _either(((abs(x) > 20) & (abs(y) < math.inf)) | _is_infinite(x), far, near)


def _tan(x: Term, y: Term) -> Pair:
    a, b = _tanh(-y, x)
    return b, -a


def _pow(x: Term, y: Term, c: Term, d: Term) -> Pair:
    (log, angle), length = _log(x, y), _abs(x, y)
    turn = _times(c, angle) + _times(d, log)
    result = _exp(_times(c, log) - _times(d, angle), turn)
    # The exponential magnifies the logarithm's error, which a real exponent can avoid.
    size = length.apply("math.powf", c)
    direct = size * turn.apply("math.cos"), size * turn.apply("math.sin")
    normal = (length > 1 / _FAR) & (length < math.inf) & (size < math.inf) & (abs(log) > 1)
    result = _either(d.equals(0) & normal, direct, result)
    zero = (c > 0).choose(0, c.like(math.nan))
    return _either(c.equals(0) & d.equals(0), (1, 0), _either(length.equals(0), (zero, zero), result))


def _atan2(a: Term, b: Term, c: Term, d: Term) -> Pair:
    """-i log((x + iy) / sqrt(x^2 + y^2)), of y = a + ib and x = c + id."""
    scale = _scale(a, b, c, d)
    a, b, c, d = a * scale, b * scale, c * scale, d * scale
    real, imaginary = _log(*_divide(c - b, d + a, *_sqrt(*_multiply(c - b, d + a, c + b, d - a))))
    return imaginary, -real


def _parts(z: Term) -> Pair:
    scalar = ir.ComplexType(z.type).element_type
    return emit("complex.re", [z], scalar)[0], emit("complex.im", [z], scalar)[0]


def _join(x: Term, y: Term) -> Term:
    return emit("complex.create", [x, y], ir.ComplexType.get(x.type))[0]


def _rule(formula: Callable[..., Term | Pair], wide: bool = True) -> Rule:
    def rule(_: ir.Operation, *operands: Term) -> Term | None:
        parts = [part for z in operands if isinstance(z.type, ir.ComplexType) for part in _parts(z)]
        if wide and parts[0].width > 64:
            return None
        scalar = parts[0].element
        parts = [part.to("f64") if wide else part for part in parts]
        if isinstance(operands[-1].type, ir.IntegerType):
            parts += [operands[-1].cast("sitofp", "f64"), parts[0].like(0)]
        result = formula(*parts)
        return result.to(scalar) if isinstance(result, Term) else _join(result[0].to(scalar), result[1].to(scalar))

    return rule


_RULES = {
    "complex.add": _rule(lambda a, b, c, d: (a + c, b + d), wide=False),
    "complex.sub": _rule(lambda a, b, c, d: (a - c, b - d), wide=False),
    "complex.mul": _rule(_multiply, wide=False),
    "complex.div": _rule(_divide),
    "complex.powi": _rule(_pow),
    "complex.angle": _rule(lambda x, y: y.apply("math.atan2", x)),
    **{
        f"complex.{formula.__name__[1:]}": _rule(formula)
        for formula in (_abs, _sign, _sqrt, _rsqrt, _exp, _expm1, _log, _log1p, _sin, _cos, _tan, _tanh, _pow, _atan2)
    },
}


def spell_out(module: ir.Module) -> bool:
    return substitute(module, _RULES)
