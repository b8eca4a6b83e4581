"""TOSA ops at the edges of their types. Each result is exact, and a constant gives what an argument gives."""

import ml_dtypes
import numpy as np
import pytest
from kit import function, slow
from numpy import float16, float32, inf, int8, int16, int32, int64, nan, uint8, uint16, uint32
from tosa_kit import NONE, Constant, Shape, array, build, compare

LOW, HIGH = -(2**31), 2**31 - 1
BYTE, UNSIGNED = Constant("i8", 0), Constant("ui8", 0)
IGNORE, ROWS = 'nan_mode = "IGNORE"', "axis = 1 : i32"
ODD = float32([[-inf, -inf, -inf], [nan, nan, nan], [nan, -inf, nan], [1, nan, 2], [-inf, -3.4028235e38, -inf]])
POOL = f"kernel = {array(1, 3)}, stride = {array(1, 1)}, pad = {array(0, 0, 0, 0)}"
PAIRS = f"kernel = {array(1, 2)}, stride = {array(1, 1)}, pad = {array(0, 0, 1, 0)}"
PLAIN = f"stride = {array(1, 1)}, dilation = {array(1, 1)}, pad = {array(0, 0, 1, 0)}, acc_type = i32"


def bfloat16(values):
    return np.array(values, ml_dtypes.bfloat16)


def row(values):
    return values.reshape(1, 1, -1, 1)


def rescale(x, multiplier, shift, zeros, result, mode="SINGLE_ROUND", unsigned=("false", "false")):
    scale32, per_channel = (str(flag).lower() for flag in (multiplier.array.dtype == int32, len(shift) > 1))
    attributes = f'rounding_mode = "{mode}", scale32 = {scale32}, per_channel = {per_channel}, '
    attributes += f"input_unsigned = {unsigned[0]}, output_unsigned = {unsigned[1]}"
    return [x, multiplier, Constant("i8", *shift), *zeros], attributes, result


HALF, WORDS = Constant("i32", 1 << 30), [Constant("i32", 0)] * 2
CASES = {
    "cast of true": ([np.array([True, True])], "", float32([1, 1])),
    "cast of true to integers": ([np.array([True, True])], "", int8([1, 1])),
    "cast of even numbers to booleans": ([int32([2, 2])], "", np.array([True, True])),
    "cast of floats to booleans": ([float32([-0.0, 0.25, nan])], "", np.array([False, True, True])),
    "cast to i32": ([float32([2**31, -3e9, inf, -inf, 2.5, -3.5, nan])], "", int32([HIGH, LOW, HIGH, LOW, 2, -4, 0])),
    "cast of halves to i16": ([float16([32768, -65504, inf, 2047])], "", int16([32767, -32768, 32767, 2047])),
    "cast of bf16 to i8": ([bfloat16([127.5, 126.5, -200])], "", int8([127, 126, -128])),
    "cast to i64": ([float32([2.0**63, -1e30, 2**40])], "", int64([2**63 - 1, -(2**63), 2**40])),
    "cast to unsigned": ([float32([-1, 254.5, 255.5, 3e9])], "", uint8([0, 254, 255, 255])),
    "cast from unsigned": ([uint32([2**32 - 1])], "", int64([2**32 - 1])),
    "cast that wraps": ([int32([300, -129])], "", int8([44, 127])),
    "cast that overflows a half": ([float32([7e4, 65519])], "", float16([inf, 65504])),
    "mul of bytes": ([int8([-128, -128]), int8([3, 3]), BYTE], "", int32([-384, -384])),
    "mul by zero": ([float32([inf, nan]), float32([0, 0]), BYTE], "", float32([nan, nan])),
    "mul shifted far": ([int32([LOW, HIGH]), int32([LOW, -5]), Constant("i8", 33)], "", int32([1 << 29, -1])),
    "add of a broadcast zero": ([float32([3]), float32([0, 0])], "", float32([3, 3])),
    "equal of NaN": ([float32([nan, nan])] * 2, "", np.array([False, False])),
    "greater_equal of NaN": ([float32([nan, 1]), float32([1, nan])], "", np.array([False, False])),
    "select that broadcasts": ([np.array([True, True]), int8([5]), int8([1, 2])], "", int8([5, 5])),
    "slice of one element": ([int16([[1, 2, 3], [4, 5, 6]]), Shape((1, 0)), Shape((1, 1))], "", int16([[4]])),
    "reshape to rank 0": ([int8([[7]]), Shape(())], "", np.array(7, int8)),
    "negate of the lowest i16": ([int16([-32768, 1]), *[Constant("i16", 0)] * 2], "", int16([32767, -1])),
    "negate of the lowest i32": ([int32([LOW, HIGH]), *WORDS], "", int32([HIGH, -HIGH])),
    "negate with zero points": (
        [int8([-128, 127, 0]), Constant("i8", -100), Constant("i8", 9)],
        "",
        int8([37, -128, -91]),
    ),
    "clz": ([int32([0, -1, 1])], "", int32([32, 0, 31])),
    "logical_left_shift": ([int8([-1, 1, 1, 1]), int8([7, 8, 127, -1])], "", int8([-128, 0, 0, 0])),
    "logical_right_shift": ([int16([-1, -1]), int16([15, 16])], "", int16([1, 0])),
    "arithmetic_right_shift": ([int8([-128, -128, 127]), int8([7, 9, 8])], "round = false", int8([-1, -1, 0])),
    "arithmetic_right_shift rounded": (
        [int8([-3, -3, 127, -1]), int8([0, 1, 7, 9])],
        "round = true",
        int8([-3, -1, 1, 0]),
    ),
    "intdiv": ([int32([-7, 7, LOW]), int32([2, -2, 1])], "", int32([-3, -3, LOW])),
    "clamp of NaN": ([float32([nan, inf])], "min_val = -1.0 : f32, max_val = 2.0 : f32", float32([nan, 2])),
    "clamp ignoring NaN": ([float16([nan])], f"min_val = 0xFC00 : f16, max_val = 2.0 : f16, {IGNORE}", float16([-inf])),
    "reduce_max": ([ODD], ROWS, float32([[-inf], [nan], [nan], [nan], [-3.4028235e38]])),
    "reduce_max ignoring NaN": ([ODD[:4]], f"{ROWS}, {IGNORE}", float32([[-inf], [nan], [-inf], [2]])),
    "reduce_min ignoring NaN": ([bfloat16(-ODD[:4])], f"{ROWS}, {IGNORE}", bfloat16([[inf], [nan], [inf], [-2]])),
    "reduce_sum of bf16": ([bfloat16([[1] * 1024])], ROWS, bfloat16([[1024]])),
    "argmax": ([ODD], ROWS, int32([0, 0, 0, 1, 1])),
    "argmax ignoring NaN": ([ODD], f"{ROWS}, {IGNORE}", int32([0, 0, 1, 2, 1])),
    "max_pool2d": ([ODD[None, :4, :, None]], POOL, float32([-inf, nan, nan, nan]).reshape(1, 4, 1, 1)),
    "max_pool2d ignoring NaN": (
        [row(float16([nan, -inf, nan]))],
        f"{PAIRS}, {IGNORE}",
        row(float16([nan, -inf, -inf])),
    ),
    "avg_pool2d of bytes": (
        [row(int8([-128, -127, 127])), Constant("i8", 100), Constant("i8", 110)],
        f"{PAIRS}, acc_type = i32",
        row(int8([-118, -118, 10])),
    ),
    "table of i16": (
        [int16([-32768, -32704, 32767]), int16(np.arange(513) * -60)],
        "",
        int32([0, -60 * 64, -60 * (511 * 128 + 127)]),
    ),
    "rescale once": rescale(int32([1, 2, -2, -3]), HALF, [32], WORDS, int32([0, 1, 0, -1])),
    "rescale twice": rescale(int32([1, 2, -2, -3]), HALF, [32], WORDS, int32([1, 1, -1, -1]), "DOUBLE_ROUND"),
    "rescale inexactly": rescale(int32([4, -8]), HALF, [32], WORDS, int32([1, -2]), "INEXACT_ROUND"),
    "rescale past i32": rescale(int32([HIGH, LOW]), HALF, [2], [WORDS[0], BYTE], int8([127, -128])),
    "rescale by channel": rescale(int32([[90, 90]]), Constant("i16", 3, 16384), [2, 15], WORDS, int32([[68, 45]])),
    "rescale to unsigned": rescale(
        int8([-128, 127]), HALF, [29], [BYTE, Constant("i8", -128)], int8([0, -1]), unsigned=("false", "true")
    ),
    "rescale of ui16": rescale(
        uint16([0, 65535]),
        HALF,
        [30],
        [Constant("ui16", 32768), Constant("i16", 0)],
        int16([-32768, 32767]),
        unsigned=("true", "false"),
    ),
    "maximum of unsigned": ([uint8([200, 1]), uint8([100, 255])], "", uint8([200, 255])),
    "greater of unsigned": ([uint8([200, 1]), uint8([100, 255])], "", np.array([True, False])),
    "abs of unsigned": ([uint8([200])], "", uint8([200])),
    "mul of unsigned": ([uint8([200]), uint8([255]), BYTE], "", int32([51000])),
    "clamp of unsigned": ([uint8([5, 150, 250])], "min_val = 9 : ui8, max_val = 200 : ui8", uint8([9, 150, 200])),
    "reduce_min of unsigned": ([uint16([[40000, 65535]])], ROWS, uint16([[40000]])),
    "argmax of unsigned": ([uint8([[1, 200, 7]])], ROWS, int32([1])),
    "pad of unsigned": ([uint8([1]), Shape((1, 0)), Constant("ui8", 200)], "", uint8([200, 1])),
    "max_pool2d of unsigned": ([row(uint8([0, 200, 7]))], PAIRS, row(uint8([0, 200, 200]))),
    "matmul of unsigned": ([uint8([[[200]]]), uint8([[[255]]]), UNSIGNED, UNSIGNED], "", int32([[[51000]]])),
    "conv2d of unsigned": (
        [row(uint8([200])), row(int8([-2])), int32([1]), UNSIGNED, BYTE],
        PLAIN,
        row(int32([1, -399])),
    ),
    "depthwise_conv2d of one tap": (
        [row(int8([-128])), row(int8([127])), int32([1]), Constant("i8", 127), Constant("i8", -128)],
        PLAIN,
        row(int32([1, 1 - 255 * 255])),
    ),
    "transpose_conv2d of infinity": (
        [row(float32([inf, 1])), row(float32([1, 2, 3])), float32([0]), NONE, NONE],
        f"out_pad = {array(0, 0, 0, 0)}, stride = {array(1, 2)}, acc_type = f32",
        row(float32([inf, inf, inf, 2, 3])),
    ),
}
FOLDED = ("cast", "mul", "add", "equal", "select", "slice", "pad")
"""Upstream has folds for these."""


@pytest.fixture(scope="module")
def together():
    return build(CASES)


@pytest.mark.parametrize("name", CASES)
def test_edge(together, name):
    compare(together, name, CASES[name], tolerance=0)


@pytest.mark.parametrize(
    ("given", "ops"),
    [("dense", FOLDED), ("resource", FOLDED), slow("dense", ""), slow("resource", ""), slow("arguments", "")],
)
def test_edges_as_constants_and_as_arguments(given, ops):
    cases = {name: case for name, case in CASES.items() if name.startswith(ops)}
    program = build(cases, given=given)
    for name, case in cases.items():
        compare(program, name, case, given, tolerance=0)


def test_the_largest_product_is_shifted_without_overflow():
    least = np.int32([-(2**31)])
    f = function("%r = tosa.mul %a, %a, %b : (!a, !a, !b) -> !r", ["tensor<1xi32>", "tensor<1xi8>"], ["tensor<1xi32>"])
    assert [f(least, np.int8([shift])).item() for shift in (63, 62, 32)] == [1, 1, 2**30]
    assert [f(np.int32([-3]), np.int8([shift])).item() for shift in (0, 1, 2)] == [9, 5, 2]
