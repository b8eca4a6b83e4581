"""The reference allows what is right, and little else; and the runner sees what is not."""

import re
from pathlib import Path
from random import Random

import mlir.dialects
import numpy as np
import pytest
from kit import DTYPES

from differential import bounds, loops, scalars
from differential.elements import FLOATS, example, sample
from differential.generate import Function, generate, is_tight
from differential.running import difference


@pytest.fixture(autouse=True)
def quiet():
    with np.errstate(all="ignore"):
        yield


def neighbours(array, steps):
    """So many units in the last place further from zero."""
    return (array.view(f"uint{8 * array.itemsize}") + steps).view(array.dtype)


@pytest.mark.parametrize("element", FLOATS)
@pytest.mark.parametrize(("name", "function"), [("addf", np.add), ("divf", np.divide), ("mulf", np.multiply)])
def test_intervals_hold_every_result(element, name, function):
    random = Random(0)
    for _ in range(10):
        a, b, c, d = (sample(random, element, (200,), 1) for _ in range(4))
        left, right = (bounds.hull(*map(bounds.exactly, pair)) for pair in ((a, b), (c, d)))
        result = scalars.OPS[f"arith.{name}"](element, left, right)
        for x in (a, b):
            for y in (c, d):
                assert bounds.contains(result, function(x, y)).all()


@pytest.mark.parametrize("element", FLOATS)
def test_sums_hold_every_order_and_no_sum_in_halves(element):
    random, wide = Random(0), DTYPES[bounds.accumulator(element)]
    for _ in range(40):
        terms = sample(random, element, (20, random.choice([2, 9, 100])), 0.7)
        result = loops.fold("arith.addf", element, bounds.exactly(terms))
        for order in (terms, terms[:, ::-1], np.sort(terms.astype(wide))):
            assert bounds.contains(result, order.astype(wide).cumsum(1)[:, -1].astype(terms.dtype)).all()
    ones = loops.fold("arith.addf", element, bounds.exactly(np.ones(4096)))
    assert (ones["low"], ones["high"]) == (4096, 4096)


def test_exp_may_be_eight_units_off():
    x = np.linspace(-20, 20, 99, dtype=np.float32)
    result, right = scalars.OPS["math.exp"]("f32", bounds.exactly(x)), np.exp(x.astype(float)).astype(np.float32)
    assert bounds.contains(result, neighbours(right, 7)).all()
    assert not bounds.contains(result, neighbours(right, 18)).any()


def test_the_sign_of_zero_and_nan_count():
    assert bounds.contains(bounds.exactly([0.0, -0.0, np.nan, 1]), [-0.0, 0.0, 1, np.nan]).tolist() == [False] * 4


def test_a_small_error_in_a_graph_is_seen():
    results = [value for seed in range(60) for value in generate(seed).results if value.data.size]
    floats = [value for value in results if value.element in FLOATS]
    assert np.mean([is_tight(value).mean() for value in floats]) > 0.95
    seen = []
    for value in results:
        right = np.asarray(example(value.data, value.element))
        assert difference(value, right) is None
        seen.append(difference(value, np.asarray(neighbours(right, 1 if value not in floats else 64))) is not None)
    assert np.mean(seen) > 0.9


@pytest.mark.slow
def test_no_op_of_tosa_is_forgotten():
    definitions = (Path(mlir.dialects.__path__[0]) / "_tosa_ops_gen.py").read_text()
    text = "".join(str(Function(graph, graph.results)) for graph in map(generate, range(1000)))
    missing = set(re.findall(r'OPERATION_NAME = "tosa\.(\w+)"', definitions)) - set(re.findall(r"tosa\.(\w+)", text))
    # Variables keep a value between calls, and the rest of the pattern is TOSA 1.1's draft.
    others = {name for name in missing if not re.search("variable|_shape|block_scaled|^dim$", name)}
    assert others == {"apply_scale", "custom"}
