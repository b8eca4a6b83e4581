"""Each family's kernels give the right answers, from weights that were packed for this machine's."""

from functools import cache, partial

import exports
import numpy as np
import pytest
from kit import same, sample, type_of, windows
from mlir import jit
from mlir.jit import targets
from mlir.jit.aot import processors

pytestmark = pytest.mark.slow

PROCESSORS = {
    "AVX-512 VNNI": "cascadelake",
    "AVX-512": "x86-64-v4",
    "AVX-VNNI": "alderlake",
    "AVX2": "x86-64-v3",
    "SSE2": "x86-64",
    "NEON dot": "neoverse-n1",
    "NEON": "cortex-a72",
}
TOLERANCES = {"f32": 1e-5, "f64": 1e-12, "f16": 2e-3, "bf16": 1e-2, "i32": 0, "i8": 0}
STRIDES = "{strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}"
ZERO_POINTS = -7, 11
LAYER = """!y = tensor<21x53xf32>
func.func @f(%x: tensor<21x45xf32>) -> !y {
  %w = arith.constant dense_resource<w> : tensor<45x53xf32>
  %zero = arith.constant dense<0.0> : !y
  %sum = linalg.matmul ins(%x, %w : tensor<21x45xf32>, tensor<45x53xf32>) outs(%zero : !y) -> !y
  %active = tosa.tanh %sum : (!y) -> !y
  %y = linalg.softmax dimension(1) ins(%active : !y) outs(%zero : !y) -> !y
  return %y : !y
}"""


def convolve(x, w):
    return np.einsum("nhwcij,ijcf->nhwf", windows(x, w.shape[:2], (2, 2)), w)


def depthwise(x, w):
    return np.einsum("nhwcij,ijc->nhwc", windows(x, w.shape[:2], (2, 2)), w)


# The op, its NumPy, the two shapes, and whether the second operand is a weight.
CASES = {
    "weights": ("matmul", np.matmul, (23, 131), (131, 83), True),
    "row": ("matmul", np.matmul, (1, 131), (131, 147), True),
    "dynamic": ("matmul", np.matmul, (19, 37), (37, 71), False),
    "conv": ("conv_2d_nhwc_hwcf", convolve, (1, 11, 15, 13), (3, 3, 13, 37), True),
    "depthwise": ("depthwise_conv_2d_nhwc_hwc", depthwise, (1, 11, 15, 167), (5, 5, 167), True),
}
QUANTIZED = {"matmul": "quantized_matmul"}


def operand(element, shape, seed):
    """Bytes take their whole range, with runs of the ends, on which a sum of two products overflows 16 bits."""
    if element != "i8":
        return sample(element, *shape, seed=seed)
    return np.random.default_rng(seed).integers(-256, 256, shape).clip(-128, 127).astype(np.int8)


@cache
def compiled(element):
    """A program, and the inputs and the right result of each of its functions."""
    text, weights, inputs, expected = "", {}, {}, {}
    cases = [(name, case, (0, 0)) for name, case in CASES.items()]
    cases += [(f"{name}_q", case, ZERO_POINTS) for name, case in CASES.items() if element == "i8"]
    for name, (plain, reference, x_shape, w_shape, constant), zeros in cases:
        x, w = operand(element, x_shape, 1), operand(element, w_shape, 2)
        wide = np.int64 if element[0] == "i" else np.float64
        exact = reference(x.astype(wide) - zeros[0], w.astype(wide) - zeros[1])
        bias = sample("i32" if element == "i8" else element, *exact.shape, seed=3)
        expected[name] = (exact + bias.astype(wide)).astype(bias.dtype)
        x_type, w_type, type = (type_of(array, () if constant else (0, 1)) for array in (x, w, bias))
        parameters, body, operands = f"%x: {x_type}, %bias: {type}", "", f"%x, %w : {x_type}, {w_type}"
        if constant:
            weights[name], inputs[name] = w, (x, bias)
            body = f"%w = arith.constant dense_resource<{name}> : {w_type}"
        else:
            parameters, inputs[name] = f"{parameters}, %w: {w_type}", (x, bias, w)
        op, strides = plain, "" if plain == "matmul" else STRIDES
        if any(zeros):
            op, operands = QUANTIZED.get(op, f"{op}_q"), f"%x, %w, %x0, %w0 : {x_type}, {w_type}, i32, i32"
            body += f"\n%x0 = arith.constant {zeros[0]} : i32\n%w0 = arith.constant {zeros[1]} : i32"
        text += f"""func.func @{name}({parameters}) -> {type} {{
          {body}
          %y = linalg.{op} {strides} ins({operands}) outs(%bias : {type}) -> {type}
          return %y : {type}
        }}\n"""
    return jit.compile(text, weights=weights), inputs, expected


@pytest.mark.parametrize("family", targets.FAMILIES)
def test_each_family_has_a_processor(family):
    assert processors.find(PROCESSORS[family]).family.name == family


def check(family, build, tolerance, folder):
    """`build` gives what `compiled` does. The family runs on this machine if it can, or else under qemu."""
    cpu, host = PROCESSORS[family], processors.find(None)
    lacking = {*targets.FAMILIES[family].needs} - {*host.architecture.given, *host.features}
    if lacking and not (family.startswith("NEON") and exports.EMULATORS):
        emulator = "./build-locally.py --test --all supplies qemu" if "neon" in lacking else "no emulator has that"
        pytest.skip(f"{family} was not run: this machine lacks {', '.join(sorted(lacking))}; {emulator}")
    program, inputs, expected = build()
    if lacking:
        assert exports.emulate(program, folder, cpu, cpu, inputs) == []
        results = {name: exports.result(folder, name, like) for name, like in expected.items()}
    else:
        results = {name: function(*inputs[name]) for name, function in exports.load(program, folder, cpu).items()}
    for name, wanted in expected.items():
        print(name)
        same(results[name], wanted, tolerance)


@pytest.mark.parametrize("element", TOLERANCES)
@pytest.mark.parametrize("family", targets.FAMILIES)
def test_kernels(family, element, tmp_path):
    check(family, partial(compiled, element), TOLERANCES[element], tmp_path)


@pytest.mark.parametrize("element", ["f32", "i8"])
@pytest.mark.parametrize("family", ["AVX-512 VNNI", "AVX2"])
def test_weights_packed_for_narrower_vectors(family, element, tmp_path, monkeypatch):
    monkeypatch.setattr(targets, "host_family", lambda: targets.FAMILIES["SSE2"])
    check(family, partial(compiled.__wrapped__, element), TOLERANCES[element], tmp_path)


@cache
def layer():
    x, w = sample("f32", 21, 45), sample("f32", 45, 53) / 4
    program = jit.compile(LAYER, weights={"w": w})
    powers = np.exp(np.tanh(x @ w))
    return program, {"f": [x]}, {"f": powers / powers.sum(1, keepdims=True)}


@pytest.mark.parametrize("family", targets.FAMILIES)
def test_the_ops_after_a_kernel(family, tmp_path):
    check(family, layer, 1e-5, tmp_path)
