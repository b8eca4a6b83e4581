"""The complex dialect, against NumPy in long doubles."""

import numpy as np
import pytest
from floats import apply
from kit import DTYPES, function, slow

UNARY = {
    **{name: getattr(np, name) for name in ("sqrt", "exp", "log", "sin", "cos", "tan", "tanh", "conj")},
    "rsqrt": lambda z: 1 / np.sqrt(z),
    "sign": lambda z: np.where(z == 0, z, z / abs(z)),
    "expm1": lambda z: np.where(abs(z) < 1, 2 * np.exp(z / 2) * np.sinh(z / 2), np.exp(z) - 1),
    "log1p": lambda z: np.where(abs(z) < 0.5, 2 * np.arctanh(z / (2 + z)), np.log(join(z.real + 1, z.imag))),
}
ELEMENTS = pytest.mark.parametrize("element", ["f32", "f64"])


@pytest.fixture(autouse=True)
def _quiet():
    with np.errstate(all="ignore"):
        yield


def join(x, y):
    z = x.astype(np.result_type(x, np.complex64))
    z.imag = y
    return z


def grid(element, sizes):
    parts = np.array([*sizes, *(-float(size) for size in sizes)], DTYPES[element])
    return join(*(part.ravel() for part in np.meshgrid(parts, parts)))


def finite(element):
    info = np.finfo(DTYPES[element])
    ends = [0, info.smallest_subnormal, info.tiny, info.tiny**0.5 / 4, info.max**0.5 * 4, info.max]
    return grid(element, [*ends, 1e-10, 1e-3, 0.6, 0.8, 1, np.pi / 2, 4, 25, np.log(info.max) + 0.2, 1000, 1430])


def near(actual, expected, *inputs, ulps=8, size=None):
    """Each part is within `ulps` of its own size, or of `size`."""
    info = np.finfo(actual.dtype)
    for got, part in ((actual.real, expected.real), (actual.imag, expected.imag)):
        allowed = ulps * (info.eps * (abs(part) if size is None else size) + info.smallest_subnormal)
        right = (got == part.astype(got.dtype)) | (abs(got - part) <= allowed) | (np.isnan(got) & np.isnan(part))
        assert right.all(), [x[~right][:6].tolist() for x in (*inputs, actual, expected.astype(actual.dtype))]


def run(names, *inputs):
    operands, element = ", ".join(["%a", "%b"][: len(inputs)]), f"f{inputs[0].itemsize * 4}"
    types = (element if name in ("abs", "angle") else f"complex<{element}>" for name in names)
    ops = {f"complex.{name} {operands} : !a": type for name, type in zip(names, types, strict=True)}
    return dict(zip(names, apply(ops, inputs, "scalar").values(), strict=True))


@pytest.mark.parametrize("element", [slow("f32"), "f64"])
def test_functions_of_one_number(element):
    z, references = finite(element), UNARY | {"abs": np.abs, "angle": np.angle}
    for name, result in run(references, z).items():
        expected = references[name](z.astype(np.clongdouble))
        # The real part of these two is a difference, whose terms may cancel.
        size = np.where(abs(z.real) < 30, abs(expected), 0) if name in ("expm1", "log1p") else 0
        keep = np.isfinite(expected) | (abs(z) < 2000) & (z != 0)
        for part in (np.real, np.imag):
            scale = np.maximum(size, abs(part(expected)))
            near(part(result)[keep], part(expected)[keep], z[keep], np.full(len(z), name)[keep], size=scale[keep])


@pytest.mark.parametrize("element", ["f32", slow("f64")])
def test_infinities_and_nan(element):
    z = grid(element, [0, 1, 2, np.inf, np.nan])
    references = {name: getattr(np, name) for name in ("abs", "sqrt", "exp", "log", "tanh", "tan", "sin", "cos")}
    for name, result in run(references, z).items():
        expected = references[name](z)
        # C leaves the signs open, and which part is infinite.
        keep = np.isfinite(z.real) | np.isfinite(z.imag) | (name not in ("sin", "cos"))
        near(result[keep], expected[keep], z[keep], np.full(len(z), name)[keep])


@ELEMENTS
def test_division(element):
    info = np.finfo(DTYPES[element])
    z = grid(element, [0, info.smallest_subnormal * 3, info.tiny, 1e-3, 3, info.max**0.5 * 4, info.max])
    a, b = (x.ravel() for x in np.meshgrid(z, z[z != 0]))
    expected = a.astype(np.clongdouble) / b
    keep = abs(expected) < info.max
    near(run(["div"], a, b)["div"][keep], expected[keep], a[keep], b[keep], size=abs(expected[keep]))


@pytest.mark.parametrize("element", ["f32", slow("f64")])
def test_powers(element):
    a, b = (x.ravel() for x in np.meshgrid(grid(element, [0, 1e-30, 0.6, 1, 4, 1e30]), grid(element, [0, 0.5, 1, 2])))
    expected = a.astype(np.clongdouble) ** b
    keep = ~(abs(expected) > np.finfo(a.dtype).max)
    ulps = 2 if element == "f32" else 8 * (1 + abs(b * np.log(a + (a == 0))))[keep]
    near(run(["pow"], a, b)["pow"][keep], expected[keep], a[keep], b[keep], ulps=ulps, size=abs(expected[keep]))


@pytest.mark.parametrize("element", [slow("f32"), "f64"])
def test_atan2_of_real_numbers(element):
    parts = grid(element, [1e-30, 0.3, 2, np.finfo(DTYPES[element]).max / 2])
    y, x = (part.astype(parts.dtype) for part in (parts.imag, parts.real))
    near(run(["atan2"], y, x)["atan2"], np.arctan2(parts.imag, parts.real).astype(parts.dtype), y, x, size=1)


def test_no_identity_of_the_reals_is_assumed():
    body = """%sum = complex.add %a, %b : !a
      %r = complex.sub %sum, %b : !a
      %power = complex.exp %a : !a
      %s = complex.log %power : !a"""
    absorbed, wrapped = function(body, ["complex<f32>"] * 2, ["complex<f32>"] * 2)(1 + 7j, 1e10)
    assert absorbed == 7j
    assert wrapped == pytest.approx(1 + (7 - 2 * np.pi) * 1j)
