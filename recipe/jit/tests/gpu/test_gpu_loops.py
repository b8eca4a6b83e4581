"""Long loops give the whole answer, or raise, on a driver that cuts them short."""

import numpy as np
import pytest
from devices import mostly_vulkan, on
from kit import type_of
from mlir import jit
from numpy.testing import assert_array_equal
from test_gpu_kernels import launch
from test_gpu_models import MATMUL

pytestmark = pytest.mark.usefixtures("cutting")

RANDOM = np.random.default_rng(0)


def reduction(x, start, axes, text, dynamic=()):
    """`text` makes %new of %value and %old."""
    whole, result = type_of(x, dynamic), type_of(start)
    element = whole.rpartition("x")[2][:-1]
    return f"""
    func.func @f(%x: {whole}, %start: {result}) -> {result} {{
      %y = linalg.reduce ins(%x : {whole}) outs(%start : {result}) dimensions = {axes}
        (%value: {element}, %old: {element}) {{
          {text.replace("T", element)}
          linalg.yield %new : {element}
        }}
      return %y : {result}
    }}"""


@mostly_vulkan
def test_a_sum_of_any_length(build):
    x, start = RANDOM.integers(100, size=300_000, dtype=np.int32), np.array(7, np.int32)
    f = build(reduction(x, start, [0], "%new = arith.addi %value, %old : T", [0])).f
    for length in (0, 5, 60_000, 60_001, 300_000):
        assert f(x[:length], start) == x[:length].sum() + 7


@pytest.mark.parametrize(
    ("name", "dtype", "function"),
    [
        ("addf", "f4", np.add),
        ("muli", "i1", np.multiply),
        ("xori", "i8", np.bitwise_xor),
        ("maximumf", "f8", np.maximum),
        ("minsi", "i2", np.minimum),
        ("ori", "?", np.logical_or),
    ],
)
def test_each_combiner_takes_the_start_once(build, name, dtype, function):
    x, start = RANDOM.choice([1, 3, 5], (2, 70_000, 3)).astype(dtype), np.array([[3, 0, 9], [1, 7, -1]]).astype(dtype)
    x[0, :, 1] = 0
    x[:, -1, 0], x[0, -1, 1] = -3, 9
    f = build(reduction(x, start, [1], f"%new = arith.{name} %old, %value : T")).f
    assert_array_equal(f(x, start), function(start, function.reduce(x, 1, dtype)), strict=True)


@on(slow=["lavapipe"])
def test_a_float_sum_passes_the_end_of_its_exact_integers(build):
    x, start = np.ones(20_000_000, np.float32), np.zeros((), np.float32)
    assert build(reduction(x, start, [0], "%new = arith.addf %value, %old : T")).f(x, start) == len(x)


HASH = "%three = arith.constant 3 : T %more = arith.muli %old, %three : T %new = arith.addi %more, %value : T"


@pytest.mark.parametrize("dynamic", [(0, 1, 2), ()], ids=["dynamic", "static"])
def test_nested_loops_keep_their_order(build, dynamic):
    shapes, start = [(50, 40, 41), (70_000, 1, 1), (2, 1, 70_000), (100_000, 0, 2)], np.array(0, np.int32)
    f = build(reduction(np.empty(shapes[0], np.int32), start, [0, 1, 2], HASH, dynamic)).f
    for shape in shapes if dynamic else shapes[:1]:
        x = RANDOM.integers(100, size=shape, dtype=np.int32)
        weights = np.cumprod(np.full(x.size, 3, np.int32), dtype=np.int32) * np.int32(pow(3, -1, 2**32) - 2**32)
        assert f(x, start) == (x.ravel()[::-1] * weights).sum(dtype=np.int32)


@mostly_vulkan
def test_the_first_of_several_maxima(build):
    f = build("""
    func.func @f(%x: tensor<2x?xf32>) -> tensor<2xi32> {
      %at = tosa.argmax %x {axis = 1 : i32} : (tensor<2x?xf32>) -> tensor<2xi32>
      return %at : tensor<2xi32>
    }""").f
    x = RANDOM.random((2, 150_000), np.float32)
    x[0, [70_000, 140_000]] = x[1, -1] = 2
    assert_array_equal(f(x), [70_000, 149_999])


def test_a_matmul_with_a_long_sum(build):
    a, b, c = (RANDOM.integers(-9, 9, shape, np.int32) for shape in ((3, 130_000), (130_000, 2), (3, 2)))
    assert_array_equal(build(MATMUL.replace("T", "i32")).f(a, b, c), a @ b + c)


@on(slow=["lavapipe"])
def test_loops_that_can_be_foreseen_in_a_body_are_counted(build):
    text = """%zero = arith.constant 0 : i32 %one = arith.constant 1 : i32 %ten = arith.constant 10 : i32
      %seven = arith.constant 7.0 : T
      %rest = arith.remf %value, %seven : T
      %new = scf.for %i = %zero to %ten step %one iter_args(%sum = %old) -> T : i32 {
        %next = arith.addf %sum, %rest : T
        scf.yield %next : T
      }"""
    x, start = np.full(2000, 3e38, np.float32), np.zeros((), np.float32)
    assert build(reduction(x, start, [0], text)).f(x, start) == 10 * np.fmod(x, 7).sum() > 0


COUNT = """
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %first = arith.constant 5 : i32
  %new = scf.for %i = %zero to %n step %one iter_args(%so_far = %first) -> i32 {
    %term = arith.index_cast %i : index to i32
    %next = arith.xori %so_far, %term : i32
    scf.yield %next : i32
  }"""


@on("lavapipe")
def test_a_kernel_whose_loop_is_cut_raises(build):
    f = build(launch("%n: index, %y: memref<i32>", COUNT + "memref.store %new, %y[] : memref<i32>")).f
    y = np.zeros((), np.int32)
    for turns in (1003, 0):
        f(turns, y)
        assert y == np.bitwise_xor.reduce(np.arange(turns), initial=5)
    with pytest.raises(jit.ExecutionError, match="the driver cut a loop short"):
        f(100_003, y)
    assert y == 5


@on(slow=["lavapipe"])
def test_a_linalg_body_whose_loop_is_cut_raises(build):
    x, start = np.int32([3, 40_003, 40_003]), np.array(0, np.int32)
    text = f"%n = arith.index_cast %value : T to index {COUNT.replace('%so_far = %first', '%so_far = %old')}"
    f = build(reduction(x, start, [0], text, [0])).f
    assert f(x[:2], start) == np.bitwise_xor.reduce([*range(3), *range(40_003)])
    with pytest.raises(jit.ExecutionError, match="the driver cut a loop short"):
        f(x, start)
