"""Long sums of f32 keep their digits."""

import numpy as np
import pytest
from floats import close
from kit import function, slow, type_of


@pytest.mark.parametrize(
    ("kind", "dynamic"), [("tensor", [0]), ("memref", []), slow("tensor", []), slow("memref", [0])]
)
@pytest.mark.parametrize("name", ["reduce", "dot"])
def test_twenty_million_terms(name, kind, dynamic):
    x, total = np.full(20_000_000, 0.75, np.float32), np.zeros((), np.float32)
    op = {
        "reduce": "linalg.reduce {arith.addf} ins(%a : !a) outs(%b : !b) dimensions = [0]",
        "dot": "linalg.dot ins(%a, %a : !a, !a) outs(%b : !b)" + " -> !b" * (kind == "tensor"),
    }[name]
    types = [type_of(x, dynamic, kind), type_of(total, (), kind)]
    if kind == "tensor":
        total = function(f"%r = {op}", types, types[1:])(x, total)
    else:
        function(op, types)(x, total)
    assert total == {"reduce": 15e6, "dot": 11.25e6}[name]


@pytest.mark.slow
def test_a_very_deep_matmul():
    x, start = np.full((2, 1 << 21), 0.1, np.float32), np.zeros((2, 2), np.float32)
    inputs = x, np.ones_like(x.T, order="C"), start
    f = function(
        "%r = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !r", [*map(type_of, inputs)], [type_of(start)]
    )
    close(f(*inputs), start + x[0, 0] * 2**21)


def test_a_sum_of_negative_zeros():
    x = np.full(100, -0.0, np.float32)
    body = "%r = linalg.reduce {arith.addf} ins(%a : !a) outs(%b : !b) dimensions = [0]"
    close(function(body, [type_of(x), "tensor<f32>"], ["tensor<f32>"])(x, x[0, ...]), x[0, ...])
