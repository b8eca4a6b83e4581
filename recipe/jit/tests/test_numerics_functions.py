"""The math dialect, and arith's floats and casts, on edge values and in every form that an operand can take."""

import math

import ml_dtypes
import numpy as np
import pytest
import scipy.special
from floats import FLOATS, apply, close, edges, rounded
from kit import DTYPES, function, slow, type_of
from mlir.dialects import math as math_dialect

FORMS = ("tensor", "scalar", "vector", "matrix", "constant", "literal")


def cases(*quick):
    pairs = [(element, form) for element in FLOATS for form in FORMS]
    return pytest.mark.parametrize(("element", "form"), [pair if pair in quick else slow(*pair) for pair in pairs])


def away(x):
    return np.copysign(np.floor(abs(x) + 0.5), x)


def ordered(function, zero):
    """NumPy's does not put -0 below +0."""
    return lambda a, b: np.where(
        (a == 0) & (b == 0), np.where(zero(np.signbit(a), np.signbit(b)), -0.0, 0), function(a, b)
    )


EXACT = {
    **{f"math.{name}": getattr(np, name) for name in ("ceil", "floor", "trunc")},
    "math.sqrt": lambda x: np.sqrt(x.astype(float)),
    "math.absf": np.abs,
    "math.round": away,
    "math.roundeven": np.rint,
    "arith.negf": np.negative,
}
INEXACT = {
    **{name: getattr(np, name) for name in ("cbrt", "cos", "cosh", "sin", "sinh", "tan", "tanh")},
    **{name: getattr(np, name) for name in ("exp", "exp2", "expm1", "log", "log10", "log1p", "log2")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("cos", "cosh", "sin", "sinh", "tan", "tanh")},
    "erf": lambda x: scipy.special.erf(x.astype(float)),
    "erfc": lambda x: np.vectorize(math.erfc)(x.astype(float)),
    "rsqrt": lambda x: 1 / np.sqrt(x),
}
BINARY = {
    "arith.addf": np.add,
    "arith.subf": np.subtract,
    "arith.mulf": np.multiply,
    "arith.divf": np.divide,
    "arith.remf": np.fmod,
    "arith.maximumf": ordered(np.maximum, np.logical_and),
    "arith.minimumf": ordered(np.minimum, np.logical_or),
    "arith.maxnumf": np.fmax,
    "arith.minnumf": np.fmin,
    "math.copysign": np.copysign,
    "math.atan2": np.arctan2,
    "math.powf": np.power,
}


@pytest.fixture(autouse=True)
def _quiet():
    with np.errstate(all="ignore"):
        yield


def exactly(x):
    return x.astype(float).astype(np.longdouble)


def pairs(a, b, form):
    """A constant vector is unrolled, so it gets only some."""
    a, b = (x.ravel() for x in np.meshgrid(a, b))
    step = 97 if form == "literal" else 1
    return a[::step].copy(), b[::step].copy()


@cases(("f16", "tensor"), ("f32", "vector"))
def test_functions_of_one_number(element, form):
    x, references = edges(element), EXACT | {f"math.{name}": reference for name, reference in INEXACT.items()}
    results = apply({f"{name} %a : !a": element for name in references}, [x], form)
    for (name, reference), result in zip(references.items(), results.values(), strict=True):
        most = 0 if name in EXACT else 1 if x.itemsize == 2 else 8
        close(result, rounded(reference(exactly(x)), element), most, x, np.full(len(x), name))


@pytest.mark.parametrize(
    "name", [name if name in ("erf", "exp", "log", "sin", "tanh") else slow(name) for name in INEXACT]
)
def test_functions_of_f32_on_the_whole_range(name):
    patterns = np.arange(0, 1 << 32, 16411).astype(np.uint32).view(np.float32)
    quarter_turns = np.geomspace(1, 1e7, 10_000).round() * np.pi / 2
    x = np.concatenate([patterns, np.float32([*quarter_turns, 88.72, 88.73, -103.9, -104.1, -175.6, -176.1])])
    (y,) = apply({f"math.{name} %a : !a": "f32"}, [x]).values()
    close(y, INEXACT[name](x.astype(float)).astype(np.float32), 8, x)


def test_powers_and_logarithms_that_are_exact():
    n = np.arange(11, dtype=np.float32)
    ops = ["math.powf %a, %b : !a", "math.exp2 %b : !a", "%p = math.powf %a, %b : !a\n%r = math.log10 %p : !a"]
    for y, expected in zip(apply(dict.fromkeys(ops, "f32"), [n * 0 + 10, n]).values(), (10, 2, None), strict=True):
        close(y, n if expected is None else np.float32([expected**k for k in range(11)]))


@pytest.mark.parametrize("y", [0.5, 3, -2, *map(slow, (-8, -1, -0.5, 0, 1, 2, 2.5, 4, 7))])
def test_constant_exponents(y):
    x = edges("f32")
    result = function(f"%y = arith.constant dense<{y:.1f}> : !a\n%r = math.powf %a, %y : !a", [type_of(x)], ["!a"])(x)
    close(result, rounded(exactly(x) ** np.full(len(x), y), "f32"), 2, x)


@cases(("bf16", "tensor"), ("f32", "constant"))
def test_functions_of_two_numbers(element, form):
    a, b = pairs(edges(element), edges(element), form)
    results = apply({f"{name} %a, %b : !a": element for name in BINARY}, [a, b], form)
    for (name, reference), result in zip(BINARY.items(), results.values(), strict=True):
        if element == "f64" and name.startswith("arith."):
            expected = reference(a, b)  # a long double would be rounded twice
        else:
            expected = rounded(reference(exactly(a), exactly(b)), element)
        if name.endswith("numf"):
            expected = np.where((a == 0) & (b == 0) & (result == 0), result, expected)  # either zero is allowed
        close(result, expected, name in ("math.atan2", "math.powf"), a, b, np.full(len(a), name))


@cases(("f16", "matrix"))
def test_classes(element, form):
    x = edges(element)
    wide, smallest = x.astype(float), float(ml_dtypes.finfo(x.dtype).smallest_normal)
    references = {name: getattr(np, name)(wide) for name in ("isnan", "isinf", "isfinite")}
    references["isnormal"] = np.isfinite(wide) & (abs(wide) >= smallest)
    ops = {f"%is = math.{name} %a : !a\n%r = arith.extui %is : !i to !r": "i8" for name in references}
    for result, expected in zip(apply(ops, [x], form).values(), references.values(), strict=True):
        close(result, expected.astype(np.int8), 0, x)


@cases(("f32", "tensor"), ("f16", "vector"))
@pytest.mark.parametrize("integer", ["i32", slow("i8"), slow("i64")])
def test_integer_powers(element, form, integer):
    limits = np.iinfo(DTYPES[integer])
    counts = [0, 1, 2, 3, -1, -2, 9, -127, 100, -140, 1001, 1 << 20, limits.min, limits.max]
    x, n = pairs(edges(element), np.array([n for n in counts if limits.min <= n <= limits.max], limits.dtype), form)
    (result,) = apply({"math.fpowi %a, %b : !a, !b": element}, [x, n], form).values()
    size = abs(exactly(x)) ** n.astype(np.longdouble)
    close(result, rounded(np.where(n % 2, np.copysign(size, exactly(x)), size), element), 1, x, n)


@pytest.mark.parametrize("element", ["f32", slow("f64"), slow("bf16")])
def test_small_constant_powers(element):
    x, counts = edges(element), (-8, -2, -1, 0, 1, 2, 3, 8)
    lines = (f"%count = arith.constant {n} : i32\n%r = math.fpowi %a, %count : !a, i32" for n in counts)
    for n, result in zip(counts, apply(dict.fromkeys(lines, element), [x], "scalar").values(), strict=True):
        close(result, rounded(exactly(x) ** n, element), 8, x)


@pytest.mark.parametrize("element", ["f16", slow("bf16"), slow("f32")])
def test_a_fused_multiply_add_rounds_once(element):
    random = np.random.default_rng(0)
    a, b, c = (rounded(random.standard_normal(100_000) * scale, element) for scale in (10, 10, 1e-4))
    (result,) = apply({"math.fma %a, %b, %c : !a": element}, [a, b, c]).values()
    close(result, rounded(exactly(a) * exactly(b) + exactly(c), element), 0, a, b, c)


def near_ties(source, target):
    """The midpoints of the target's floats, and the source's floats on each side."""
    low = edges(target)
    high = (low.view(f"u{low.itemsize}") + 1).view(low.dtype)
    middle = rounded((exactly(low) + exactly(high)) / 2, source)
    sides = [np.nextafter(middle, middle.dtype.type(end)) for end in (-np.inf, np.inf)]
    return np.concatenate([edges(source), rounded(exactly(low), source), middle, *sides])


NARROWINGS = [("f64", "bf16"), slow("f64", "f16"), slow("f64", "f32"), slow("f32", "bf16"), ("f32", "f16")]
MODES = {"": np.rint, "to_nearest_even": np.rint, "to_nearest_away": away}
MODES |= {"downward": np.floor, "upward": np.ceil, "toward_zero": np.trunc}


@pytest.mark.parametrize("form", [FORMS[0], *map(slow, FORMS[1:])])
@pytest.mark.parametrize(("source", "target"), NARROWINGS)
def test_narrowing_rounds_once_in_each_mode(source, target, form):
    x = near_ties(source, target)[:: 7 if form == "literal" else 1].copy()
    results = apply({f"arith.truncf %a {mode} : !a to !r": target for mode in MODES}, [x], form)
    top = float(ml_dtypes.finfo(DTYPES[target]).max)
    for (mode, how), result in zip(MODES.items(), results.values(), strict=True):
        low = -top if mode in ("upward", "toward_zero") else -np.inf
        high = top if mode in ("downward", "toward_zero") else np.inf
        close(
            result, rounded(np.where(np.isinf(x), x, np.clip(x, low, high)), target, how), 0, x, np.full(len(x), mode)
        )


@pytest.mark.parametrize("form", [FORMS[0], *map(slow, FORMS[1:])])
@pytest.mark.parametrize("bits", [slow(8), slow(16), slow(32), 64])
def test_integers_round_once(bits, form):
    ties = [(1 << top) + (odd << top >> kept) for top in (14, 30, 54, 62, 63) for kept in (8, 11, 24) for odd in (1, 3)]
    numbers = [sign * (n + nudge) for n in (0, 257, 65520, *ties) for nudge in (-1, 0, 1) for sign in (1, -1)]
    unsigned = np.array([n % (1 << bits) for n in numbers], f"uint{bits}")[:: 7 if form == "literal" else 1].copy()
    signed = unsigned.view(f"int{bits}")
    casts = [(name, n, element) for name, n in (("si", signed), ("ui", unsigned)) for element in FLOATS]
    ops = {f"arith.{name}tofp %a : !a to !r // {element}": element for name, _, element in casts}
    for (_, n, element), result in zip(casts, apply(ops, [signed], form).values(), strict=True):
        close(result, rounded(n, element), 0, n)


def test_two_casts_round_twice():
    body = "%wide = arith.sitofp %a : i64 to f64\n%r = arith.truncf %wide : f64 to f32"
    assert function(body, ["i64"], ["f32"])((1 << 60) + (1 << 36) + 1) == 2.0**60


@cases(("f32", "tensor"), ("f32", "literal"))
def test_floats_to_integers(element, form):
    """One that does not fit is the least i32 or i64, cut to the width."""
    x = np.concatenate([edges(element), rounded([2.0**31, 3e9, -3e9, 2.0**32, 2.0**63, 1e19, 2.0**64], element)])
    casts = [(sign, bits) for sign in "su" for bits in (8, 16, 32, 64)]
    ops = {f"arith.fpto{sign}i %a : !a to !r // {bits}": f"i{bits}" for sign, bits in casts}
    for (sign, bits), result in zip(casts, apply(ops, [x], form).values(), strict=True):
        limit = 1 << max(bits, 32) - 1
        top = 2 * limit if sign == "u" and bits >= 32 else limit
        expected = [(int(n) if -limit < n < top else limit) % (1 << bits) for n in x.astype(float).tolist()]
        close(result, np.array(expected, f"uint{bits}").view(result.dtype), 0, x)


def test_expm1_of_a_vector_without_axes():
    body = """%v = vector.broadcast %a : f32 to vector<f32>
      %e = math.expm1 %v : vector<f32>
      %r = vector.extract %e[] : f32 from vector<f32>"""
    assert function(body, ["f32"], ["f32"])(2.0**-40) == 2.0**-40


@pytest.mark.skipif(not hasattr(math_dialect, "SincosOp"), reason="MLIR 22 adds these ops")
@cases(("f16", "tensor"))
def test_clamp_and_sincos(element, form):
    x = edges(element)
    low, high = (np.full_like(x, end) for end in (-1, 2))
    ops = ["math.clampf %a to [%b, %c] : !a", "%r, %cos = math.sincos %a : !a"]
    clamped, sine = apply(dict.fromkeys(ops, element), [x, low, high], form).values()
    close(clamped, rounded(np.clip(exactly(x), -1, 2), element), 0, x)
    close(sine, rounded(np.sin(exactly(x)), element), 1, x)
