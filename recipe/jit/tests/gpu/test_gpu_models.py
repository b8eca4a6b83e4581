"""TOSA and linalg programs give NumPy's answer."""

import re
from pathlib import Path

import numpy as np
import pytest
from devices import mostly_vulkan, on
from mlir import jit
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from spelling import tosa_mode

RANDOM = np.random.default_rng(0)
MATMUL = """
func.func @f(%a: tensor<?x?xT>, %b: tensor<?x?xT>, %c: tensor<?x?xT>) -> tensor<?x?xT> {
  %d = linalg.matmul ins(%a, %b : tensor<?x?xT>, tensor<?x?xT>) outs(%c : tensor<?x?xT>) -> tensor<?x?xT>
  return %d : tensor<?x?xT>
}"""


def normal(*shape):
    return RANDOM.standard_normal(shape, np.float32)


def elementwise(type, *formulas):
    """A function of two vectors, with a result for each formula of %a and %b."""
    vector, count = f"tensor<?x{type}>", len(formulas)
    vectors, maps = ", ".join([vector] * count), ", ".join(["affine_map<(i) -> (i)>"] * (2 + count))
    steps = "\n".join(f"%r{n} = {formula}" for n, formula in enumerate(formulas))
    return f"""
    func.func @f(%x: {vector}, %y: {vector}) -> ({vectors}) {{
      %z:{count} = linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel"]}}
          ins(%x, %y : {vector}, {vector}) outs({", ".join(["%x"] * count)} : {vectors}) {{
        ^bb0(%a: {type}, %b: {type}, {", ".join(f"%old{n}: {type}" for n in range(count))}):
          {steps}
          linalg.yield {", ".join(f"%r{n}" for n in range(count))} : {", ".join([type] * count)}
      }} -> ({vectors})
      return {", ".join(f"%z#{n}" for n in range(count))} : {vectors}
    }}"""


@on("lavapipe", "simulator")
def test_the_tosa_example(build):
    example = (Path(__file__).parents[4] / "examples/tosa_network.py").read_text()
    predict = build(re.search(r'NETWORK = """(.*?)"""', example, re.DOTALL)[1]).predict
    x, w1, b1, w2 = normal(1, 4, 8), normal(1, 8, 16), normal(1, 1, 16), normal(1, 16, 3)
    assert_allclose(predict(x, w1, b1, w2), 1 / (1 + np.exp(-np.clip(x @ w1 + b1, 0, 6) @ w2)), atol=1e-5)


@pytest.mark.parametrize(("type", "dtype"), [("f32", "f4"), ("f64", "f8"), ("i32", "i4"), ("i64", "i8"), ("i8", "i1")])
def test_matmul_of_any_size(build, type, dtype):
    f = build(MATMUL.replace("T", type)).f
    for m, k, n in ((67, 5, 3), (1, 1, 1), (0, 4, 2), (3, 0, 2)):
        top = 2**20 if dtype[1] == "8" else 100
        a, b, c = (RANDOM.integers(-top, top, shape).astype(dtype) for shape in ((m, k), (k, n), (m, n)))
        for array in (a, b, c):
            array.flags.writeable = False
        assert_array_equal(f(a, b, c), a @ b + c, strict=True)
    with pytest.raises(ValueError, match="sizes do not fit"):
        f(*(np.ones(shape, dtype) for shape in ((2, 3), (4, 2), (2, 2))))


@mostly_vulkan
def test_a_padded_convolution_with_constant_weights_and_pooling(build):
    x, weights, bias = normal(2, 9, 7, 3), normal(4, 3, 3, 3), normal(4)
    f = build(f"""
    func.func @f(%x: tensor<2x9x7x3xf32>, %bias: tensor<4xf32>) -> tensor<2x4x3x4xf32> {{
      %zero = "tosa.const"() {{values = dense<0.0> : tensor<1xf32>}} : () -> tensor<1xf32>
      %w = "tosa.const"() {{values = dense<"0x{weights.tobytes().hex()}"> : tensor<4x3x3x3xf32>}}
          : () -> tensor<4x3x3x3xf32>
      %c = tosa.conv2d %x, %w, %bias, %zero, %zero
          {{acc_type = f32, dilation = array<i64: 1, 2>, pad = array<i64: 1, 1, 2, 1>, stride = array<i64: 2, 1>}}
          : (tensor<2x9x7x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>)
          -> tensor<2x5x6x4xf32>
      %p = tosa.max_pool2d %c {{kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>}}
          : (tensor<2x5x6x4xf32>) -> tensor<2x4x3x4xf32>
      return %p : tensor<2x4x3x4xf32>
    }}""").f
    windows = sliding_window_view(np.pad(x, [(0, 0), (1, 1), (2, 1), (0, 0)]), (3, 5), (1, 2))[:, ::2, ..., ::2]
    convolved = np.einsum("nhwcij,fijc->nhwf", windows, weights) + bias
    assert_allclose(f(x, bias), sliding_window_view(convolved, (2, 2), (1, 2))[:, :, ::2].max((-1, -2)), atol=1e-4)


def test_booleans_indices_and_a_scalar(build):
    f = build("""
    func.func @f(%x: tensor<5x3xf32>, %mask: tensor<5x3xi1>, %k: f32) -> (tensor<5x3xi1>, tensor<3xi32>) {
      %limit = tensor.from_elements %k : tensor<1x1xf32>
      %over = tosa.greater %x, %limit : (tensor<5x3xf32>, tensor<1x1xf32>) -> tensor<5x3xi1>
      %odd = tosa.logical_xor %over, %mask : (tensor<5x3xi1>, tensor<5x3xi1>) -> tensor<5x3xi1>
      %best = tosa.argmax %x {axis = 0 : i32} : (tensor<5x3xf32>) -> tensor<3xi32>
      return %odd, %best : tensor<5x3xi1>, tensor<3xi32>
    }""").f
    x, mask = normal(5, 3), normal(5, 3) > 0
    odd, best = f(x, mask, 0.25)
    assert_array_equal(odd, (x > 0.25) ^ mask)
    assert_array_equal(best, x.argmax(0))


def test_a_quantised_rescale(build):
    source = """
    func.func @f(%x: tensor<100xi32>) -> tensor<100xi8> {
      %multiplier = "tosa.const"() {values = dense<1431655765> : tensor<1xi32>} : () -> tensor<1xi32>
      %shift = "tosa.const"() {values = dense<35> : tensor<1xi8>} : () -> tensor<1xi8>
      %from = "tosa.const"() {values = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
      %to = "tosa.const"() {values = dense<-3> : tensor<1xi8>} : () -> tensor<1xi8>
      %y = tosa.rescale %x, %multiplier, %shift, %from, %to {scale32 = true, rounding_mode = MODE,
          per_channel = false, input_unsigned = false, output_unsigned = false}
          : (tensor<100xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<100xi8>
      return %y : tensor<100xi8>
    }"""
    f = build(source.replace("MODE", tosa_mode("rounding_mode", "SINGLE_ROUND"))).f
    x = RANDOM.integers(-4000, 4000, 100)
    assert_array_equal(f(x.astype(np.int32)), np.clip(((x * 1431655765 + 2**34) >> 35) - 3, -128, 127))


def test_strided_memrefs_are_written_in_place(build):
    f = build("""
    !view = memref<?x?xf32, strided<[?, ?], offset: ?>>
    func.func @f(%x: !view, %y: !view) {
      linalg.map {arith.negf} ins(%x : !view) outs(%y : !view)
      return
    }""").f
    whole = normal(6, 8)
    expected = whole.copy()
    expected[::-2, 1::2] = -whole[::2, ::-2]
    f(whole[::2, ::-2], whole[::-2, 1::2])
    assert_array_equal(whole, expected)
    f(whole, whole)
    assert_array_equal(whole, -expected)


def test_more_blocks_than_one_axis_has(build):
    if build.device == "simulator":
        pytest.skip("too many threads to simulate")
    x = np.arange(64 * 65536 + 5, dtype=np.int32)
    assert_array_equal(build(elementwise("i32", "arith.addi %a, %b : i32")).f(x, x), 2 * x)


@pytest.mark.parametrize(("type", "dtype"), [("f16", np.float16), ("complex<f32>", np.complex64)])
def test_types_that_only_cuda_has(build, type, dtype):
    source = MATMUL.replace("T", type)
    if build.device == "lavapipe":
        with pytest.raises(jit.CompileError, match=f"<source>:3:8: Vulkan kernels have no {type}. Use one of f32, "):
            build(source)
    else:
        a, b, c = RANDOM.integers(-5, 5, (3, 4, 4)).astype(dtype)
        assert_array_equal(build(source).f(a, b, c), a @ b + c)


def test_a_body_with_side_effects_stays_on_the_host(build):
    f = build("""
    func.func @f(%x: memref<500xi32>, %counts: memref<4xi32>) {
      %one = arith.constant 1 : i32
      linalg.map {math.absi} ins(%x : memref<500xi32>) outs(%x : memref<500xi32>)
      linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["reduction"]}
          ins(%x : memref<500xi32>) {
        ^bb0(%value: i32):
          %bin = arith.index_cast %value : i32 to index
          %old = memref.load %counts[%bin] : memref<4xi32>
          %new = arith.addi %old, %one : i32
          memref.store %new, %counts[%bin] : memref<4xi32>
          linalg.yield
      }
      return
    }""").f
    x, counts = RANDOM.integers(-3, 4, 500, np.int32), np.zeros(4, np.int32)
    expected = np.bincount(abs(x))
    f(x, counts)
    assert_array_equal(counts, expected)
