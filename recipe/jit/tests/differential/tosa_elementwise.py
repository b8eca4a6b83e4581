"""TOSA's elementwise ops and casts."""

import numpy as np

from . import bounds, scalars
from .bounds import require
from .elements import ALL, FLOATS, INTEGERS, NUMBERS, SIGNLESS, UNSIGNED, fitted, known, limits, number, width
from .graph import rule
from .scalars import OPS


def enum(attribute, kind, name):
    """`generate.spelled` turns this into the spelling of one version of MLIR."""
    return f"{attribute} = #tosa.{kind}<{name}>"


def nan_mode(g):
    """Whether NaN is ignored, and the attribute that says so."""
    name = g.choice([None, "PROPAGATE", "IGNORE"])
    return name == "IGNORE", name and enum("nan_mode", "nan_mode", name)


def extreme(which, element, ignore=False):
    """The op of arith for `max` or `min`."""
    return f"arith.{which}{'si' if element not in FLOATS else 'numf' if ignore else 'imumf'}"


def unordered_zeros(data, element):
    """TOSA does not say which of two zeros is the greater."""
    return bounds.either_zero(data) if element in FLOATS else data


def zero_point(g, element):
    """Only 8-bit integers may have one that is not zero."""
    value = int(g.numbers("i8", ())) if element == "i8" and g.chance(0.5) else 0
    return value, g.constant(element, [value], tosa=True)


def wide(x):
    return x.data.astype(object if width(x.element) == 64 else np.int64)


def _partner(g, shape, element, within=None):
    """An operand that broadcasts with `shape`."""
    if g.chance(0.4):
        shape = [g.size(4) if size == 1 and g.chance(0.5) else 1 if g.chance(0.5) else size for size in shape]
    return g.operand(element, shape, within)


def _pair(g, allowed):
    x = g.pick(allowed)
    return g.shuffled([x, _partner(g, x.shape, x.element)])


def _broadcast(g, name, operands, element, data, *attributes, extra=()):
    dynamic = [
        any(x.dynamic[axis] for x in operands) and all(x.dynamic[axis] or x.shape[axis] == 1 for x in operands)
        for axis in range(operands[0].rank)
    ]
    return g.tosa(name, [*operands, *extra], element, data, dynamic, *attributes)


def _checked(floats, integers):
    def reference(element, *operands):
        if element in FLOATS:
            return OPS[floats](element, *operands)
        return fitted(np.asarray(integers(*(x.astype(object) for x in operands))), element)

    return reference


_SAME_NAME = ("ceil", "floor", "exp", "log", "erf", "tanh", "sin", "cos", "rsqrt")
UNARY = {
    **{name: (FLOATS, OPS[f"math.{name}"]) for name in _SAME_NAME},
    "abs": (NUMBERS, _checked("math.absf", abs)),
    "sigmoid": (FLOATS, scalars.sigmoid),
    "reciprocal": (FLOATS, lambda element, x: OPS["arith.divf"](element, bounds.exactly(1), x)),
    "clz": (INTEGERS, OPS["math.ctlz"]),
    "bitwise_not": (INTEGERS + UNSIGNED, lambda _, x: ~x),
    "logical_not": (("i1",), lambda _, x: ~x),
    "identity": (ALL, lambda _, x: x),
}
BINARY = {
    "add": (NUMBERS, _checked("arith.addf", np.add)),
    "sub": (NUMBERS, _checked("arith.subf", np.subtract)),
    **{f"bitwise_{name}": (INTEGERS + UNSIGNED, OPS[f"arith.{name}i"]) for name in ("and", "or", "xor")},
    **{f"logical_{name}": (("i1",), OPS[f"arith.{name}i"]) for name in ("and", "or", "xor")},
}


@rule(10)
def unary(g):
    name = g.choice(list(UNARY))
    allowed, reference = UNARY[name]
    x = g.pick(allowed)
    y = g.tosa(name, [x], x.element, reference(x.element, x.data), x.dynamic)
    # Folds look for an op applied twice, or after its inverse.
    if g.chance(0.2):
        name = {"log": "exp", "exp": "log"}.get(name, name)
        g.tosa(name, [y], y.element, UNARY[name][1](y.element, y.data), y.dynamic)


@rule(1)
def constant_and_argument(g):
    """An elementary function is an approximation, but the same one for both."""
    name, element = g.choice([*_SAME_NAME, "sigmoid"]), g.element(FLOATS)
    array = g.numbers(element, g.shape(g.randrange(3)))
    pair = g.constant(element, array), g.argument(element, array, g.hidden(array.ndim))
    g.twins.append([g.tosa(name, [x], element, UNARY[name][1](element, x.data), x.dynamic) for x in pair])


@rule(10)
def binary(g):
    name = g.choice([*BINARY, "add", "add", "sub"])
    allowed, reference = BINARY[name]
    a, b = _pair(g, allowed)
    _broadcast(g, name, [a, b], a.element, reference(a.element, a.data, b.data))


@rule(6)
def multiply(g):
    a, b = _pair(g, NUMBERS)
    element = "i32" if a.element in ("i8", "i16") else a.element
    shift = g.choice([0, g.randint(1, 8), g.randint(1, 63)]) if a.element == "i32" else 0
    if element in FLOATS:
        data = bounds.multiply(element, a.data, b.data)
    elif shift or element == "i64":
        data = fitted(np.asarray((a.data.astype(object) * b.data.astype(object) + (1 << shift >> 1)) >> shift), element)
    else:
        data = known(wide(a) * wide(b), element)
    _broadcast(g, "mul", [a, b], element, data, extra=[g.constant("i8", [shift], tosa=True)])


@rule(1)
def divide(g):
    a = g.pick(("i32",))
    low, high = limits(a.element)
    b = _partner(g, a.shape, a.element, g.choice([(1, high), (low, -1)]))
    _broadcast(g, "intdiv", [a, b], a.element, OPS["arith.divsi"](a.element, a.data, b.data))


@rule(1)
def power(g):
    a = g.pick(FLOATS)
    b = _partner(g, a.shape, a.element, (-3, 3))
    if not (bounds.is_finite(a.data) & (a.data["low"] > 0)).all():
        a, b = _partner(g, a.shape, a.element, (0.125, 20)), a
    require(bounds.is_finite(b.data))
    _broadcast(g, "pow", [a, b], a.element, OPS["math.powf"](a.element, a.data, b.data))


@rule(2)
def shift(g):
    a = g.pick(INTEGERS)
    b = _partner(g, a.shape, a.element, (0, width(a.element) - 1))
    name, op = g.choice([("logical_left", "shli"), ("logical_right", "shrui"), *[("arithmetic_right", "shrsi")] * 2])
    data, rounds = OPS[f"arith.{op}"](a.element, a.data, b.data), op == "shrsi" and g.chance(0.5)
    if rounds:
        data = known(data + ((a.data >> np.maximum(b.data - 1, 0)) & (b.data > 0)), a.element)
    _broadcast(g, f"{name}_shift", [a, b], a.element, data, op == "shrsi" and f"round = {number(rounds, 'i1')}")


@rule(3)
def extremum(g):
    (a, b), which, (ignore, mode) = _pair(g, NUMBERS), g.choice(["max", "min"]), nan_mode(g)
    data = OPS[extreme(which, a.element, ignore)](a.element, a.data, b.data)
    _broadcast(g, f"{which}imum", [a, b], a.element, unordered_zeros(data, a.element), mode)


@rule(3)
def clamp(g):
    x = g.pick(NUMBERS)
    element = x.element
    for _ in range(g.choice([1, 1, 2])):
        ends, (ignore, mode) = np.sort([g.numbers(element, ()).item() for _ in range(2)]), nan_mode(g)
        require(ends == ends)
        data = OPS[extreme("max", element, ignore)](element, x.data, known(ends[0], element))
        data = unordered_zeros(OPS[extreme("min", element)](element, data, known(ends[1], element)), element)
        low, high = (f"{number(end, element)} : {element}" for end in ends)
        x = g.tosa("clamp", [x], element, data, x.dynamic, f"min_val = {low}, max_val = {high}", mode)


@rule(3)
def negate(g):
    x = g.pick(NUMBERS)
    (before, first), (after, second) = zero_point(g, x.element), zero_point(g, x.element)
    if x.element in FLOATS:
        data = OPS["arith.negf"](x.element, x.data)
    else:
        data = np.asarray(before + after - wide(x))
        data = fitted(data.clip(*limits(x.element)) if width(x.element) < 32 else data, x.element)
    g.tosa("negate", [x, first, second], x.element, data, x.dynamic)


@rule(3)
def comparison(g):
    name, true_for = g.choice([("equal", "="), ("greater", ">"), ("greater_equal", ">=")])
    a, b = _pair(g, NUMBERS + UNSIGNED * (name == "equal"))
    _broadcast(g, name, [a, b], "i1", scalars.compare(a.element, a.data, b.data, true_for))


@rule(3)
def select(g):
    a, b = _pair(g, ALL)
    mask = _partner(g, np.broadcast_shapes(a.shape, b.shape), "i1")
    _broadcast(g, "select", [mask, a, b], a.element, np.where(mask.data, a.data, b.data))


@rule(8)
def cast(g):
    x = g.pick(ALL)
    source, target = x.element, g.choice(SIGNLESS)
    if target == "i1":
        data = scalars.compare(source, x.data, known(0, source), "<>?")
    elif source in FLOATS and target in INTEGERS:
        data = known(np.clip(scalars.whole(x.data, np.rint), *limits(target), dtype=object), target)
    else:
        data = scalars.convert(x.data, source, target, signed=source in NUMBERS)
    g.tosa("cast", [x], target, data, x.dynamic)
