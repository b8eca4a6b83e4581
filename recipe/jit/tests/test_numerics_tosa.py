"""TOSA's sums of halves are rounded after the bias or the division, whatever their `acc_type`."""

import numpy as np
import pytest
from floats import close, rounded
from kit import DTYPES, function, slow, type_of, windows

ZERO = '%z = "tosa.const"() {{values = dense<0.0> : tensor<1x{0}>}} : () -> tensor<1x{0}>\n'


def test_an_average_of_large_halves_is_finite():
    x = np.full((1, 8, 8, 2), 3000, np.float16)
    body = """%r = tosa.avg_pool2d %a, %z, %z {acc_type = f16, kernel = array<i64: 8, 8>, pad = array<i64: 0, 0, 0, 0>,
      stride = array<i64: 1, 1>} : (!a, tensor<1xf16>, tensor<1xf16>) -> !r"""
    close(function(ZERO.format("f16") + body, [type_of(x)], [type_of(x[:, :1, :1])])(x), x[:, :1, :1])


@pytest.mark.parametrize(("element", "total"), [("f16", "f16"), slow("f16", "f32"), slow("bf16", "f32")])
@pytest.mark.parametrize("name", ["conv2d", "depthwise_conv2d", slow("depthwise_1x1"), "transpose_conv2d"])
def test_a_convolution_rounds_after_its_bias(name, element, total):
    random, size = np.random.default_rng(0), 1 if name == "depthwise_1x1" else 3
    x, w, bias = (random.integers(-200, 200, shape) / 8 for shape in ((1, 5, 5, 8), (8, size, size, 8), (8,)))
    attributes = "pad = array<i64: 0, 0, 0, 0>, dilation = array<i64: 1, 1>, stride = array<i64: 1, 1>"
    if name == "conv2d":
        y = np.einsum("nhwcij,fijc->nhwf", windows(x, (3, 3), (1, 1)), w)
    elif name == "transpose_conv2d":
        attributes, y = "out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>", np.zeros((1, 11, 11, 8))
        for i, j in np.ndindex(3, 3):
            y[:, i : i + 9 : 2, j : j + 9 : 2] += x @ w[:, i, j].T
    else:
        name, w = "depthwise_conv2d", w[0, ..., None]
        y = np.einsum("nhwcij,ijc->nhwc", windows(x, (size, size), (1, 1)), w[..., 0])
    inputs, expected = [each.astype(DTYPES[element]) for each in (x, w, bias)], rounded(y + bias, element)
    body = f"""{ZERO.format(element)}%r = tosa.{name} %a, %b, %c, %z, %z {{acc_type = {total}, {attributes}}}
      : (!a, !b, !c, tensor<1x{element}>, tensor<1x{element}>) -> !r"""
    close(function(body, [*map(type_of, inputs)], [type_of(expected)])(*inputs), expected)
