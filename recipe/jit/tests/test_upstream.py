"""The reproducers of upstream's faults give the right answer through mlir.jit."""

import pkgutil
import re
from pathlib import Path

import ml_dtypes  # noqa: F401 (gives NumPy the name bfloat16)
import numpy as np
import pytest
from mlir import jit
from spelling import MAJOR

REPRODUCERS = sorted((Path(__file__).parents[1] / "upstream").glob("*.mlir"))
REQUIRED = {"Fault", "Where", "Versions", "Shown by", "Avoided by", "Right"}


def value(text):
    return eval(text, {"inf": np.inf, "nan": np.nan})


@pytest.mark.parametrize("path", REPRODUCERS, ids=lambda path: path.stem)
def test_the_right_answer(path):
    fields = dict(re.findall(r"^// ([A-Z][a-z ]+): (.*)", path.read_text(), re.MULTILINE))
    assert fields.keys() >= REQUIRED
    assert callable(pkgutil.resolve_name(fields["Avoided by"]))
    if int(fields.get("Valid until", MAJOR)) < MAJOR:
        pytest.skip("this version of MLIR refuses the program")
    function = jit.compile(path).f
    given = zip(value(fields.get("Arguments", "[]")), function.signature.arguments, strict=True)
    results = function(*(np.array(x, type.dtype) if isinstance(x, list) else x for x, type in given))
    right = value(fields["Right"])
    for actual, expected in zip(*(x if isinstance(x, tuple) else (x,) for x in (results, right)), strict=True):
        got = np.asarray(actual)
        assert got.shape == np.shape(expected)
        if got.dtype.kind in "biu":
            assert got.tolist() == expected
        else:
            np.testing.assert_allclose(got.astype(float), np.array(expected).astype(got.dtype).astype(float), 1e-6)
