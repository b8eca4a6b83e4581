"""Write a function whose types are those of NumPy values, run it, and compare."""

import ml_dtypes
import numpy as np
import pytest
from mlir import jit

DTYPES = {
    "i1": np.bool_,
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf16": ml_dtypes.bfloat16,
    "complex<f32>": np.complex64,
    "complex<f64>": np.complex128,
}
ELEMENTS = {np.dtype(dtype): element for element, dtype in DTYPES.items()}


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def seeds(fast, all):
    return [seed if seed < fast else slow(seed) for seed in range(all)]


def sample(element, *shape, seed=0):
    random = np.random.default_rng([seed, *shape])
    if element == "i1":
        return np.asarray(random.random(shape) < 0.5)
    if "f" not in element:
        return np.asarray(random.integers(0 if element[0] == "u" else -100, 100, shape)).astype(DTYPES[element])
    values = random.standard_normal(shape) + (1j * random.standard_normal(shape) if "complex" in element else 0)
    return np.asarray(values).astype(DTYPES[element])


def type_of(array, dynamic=(), kind="tensor"):
    sizes = "".join("?x" if axis in dynamic else f"{size}x" for axis, size in enumerate(array.shape))
    return f"{kind}<{sizes}{ELEMENTS[array.dtype]}>"


def same(actual, expected, tolerance=1e-5):
    """Integers exactly; floats within a share of their own size or of the largest finite one."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype.kind in "biu":
        np.testing.assert_array_equal(actual, expected)
        return
    actual, expected = (array.astype(complex if array.dtype.kind == "c" else float) for array in (actual, expected))
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance * scale)


def function(body, arguments, results=(), top="", **options):
    """In `body` the arguments are %a, %b, ... of the types !a, !b, ..., and the results' types are !r, !s, ...."""
    names, outputs = "abcdefgh"[: len(arguments)], "rstu"[: len(results)]
    aliases = "".join(f"!{name} = {type}\n" for name, type in zip(names + outputs, [*arguments, *results], strict=True))
    parameters = ", ".join(f"%{name}: !{name}" for name in names)
    values, types = (", ".join(sign + name for name in outputs) for sign in "%!")
    end = f"return {values} : {types}" if results else "return"
    return jit.compile(f"{top}\n{aliases}func.func @f({parameters}) -> ({types}) {{\n{body}\n{end}\n}}", **options).f


def check(body, inputs, *expected, tolerance=1e-5, **options):
    """The function's types are the static ones of the arrays."""
    results = function(body, [*map(type_of, inputs)], [*map(type_of, expected)], **options)(*inputs)
    for actual, wanted in zip(results if len(expected) > 1 else [results], expected, strict=True):
        same(actual, wanted, tolerance)


def windows(x, sizes, strides, dilations=None):
    """Of an array with its channels last: [batch, *positions, channel, *window]."""
    dilations = dilations or [1] * len(sizes)
    spans = [(size - 1) * dilation + 1 for size, dilation in zip(sizes, dilations, strict=True)]
    view = np.lib.stride_tricks.sliding_window_view(x, spans, tuple(range(1, len(sizes) + 1)))
    return view[tuple(slice(None, None, step) for step in (1, *strides, 1, *dilations))]
