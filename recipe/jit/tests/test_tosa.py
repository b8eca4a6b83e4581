"""Each TOSA op against NumPy."""

import re
from pathlib import Path

import mlir.dialects
import numpy as np
import pytest
import scipy.special
from kit import check, function, same, sample, slow, windows
from mlir import jit
from spelling import MAJOR, tosa_mode
from tosa_kit import NONE, Constant, Shape, array, build, compare

F, G = sample("f32", 2, 3, 19), sample("f32", 2, 1, 19)
N, M = sample("i32", 2, 3, 19), sample("i32", 2, 1, 19)
P, Q = sample("i1", 2, 3, 19), sample("i1", 2, 1, 19)
BYTES, SHIFTS, IMAGE = sample("i8", 2, 3, 19), abs(M) % 31, sample("f32", 2, 8, 7, 3)
FILTERS, BIAS = sample("f32", 5, 3, 2, 3), sample("f32", 5)


def padded(x, top, bottom, left, right, value=0):
    return np.pad(x, ((0, 0), (top, bottom), (left, right), (0, 0)), constant_values=value)


def transposed_convolution():
    result = np.zeros((2, 17, 14, 5), np.float32)
    for y, x in np.ndindex(3, 2):
        result[:, y : y + 16 : 2, x : x + 14 : 2] += IMAGE @ FILTERS[:, y, x].T
    return result + BIAS


def scattered():
    result = F.copy()
    result[0, 2], result[1, 0] = G[:, 0]
    return result


def bilinear():
    x = IMAGE
    for axis in (1, 2):
        at = np.arange(2 * x.shape[axis] - 1)
        x = (x.take(at // 2, axis) + x.take((at + 1) // 2, axis)) / 2
    return x


def parts(z):
    return z.real.astype(np.float32), z.imag.astype(np.float32)


WINDOW = f"pad = {array(1, 1, 0, 1)}, stride = {array(1, 2)}"
CONVOLUTION = f"{WINDOW}, dilation = {array(2, 1)}"
PATCHES = windows(padded(IMAGE, 1, 1, 0, 1), (3, 2), (1, 2), (2, 1))
SMALL, SMALL_FILTERS = sample("i8", 2, 8, 7, 3), sample("i8", 5, 3, 2, 3)
VOLUME, CUBES = sample("f32", 1, 4, 5, 4, 3), sample("f32", 5, 2, 3, 2, 3)
DEPTHWISE, TABLE, PLANES = sample("f32", 3, 2, 3, 2), sample("i8", 256), sample("f32", 2, 2, 4, 8)
ROUNDING = f"rounding_mode = {tosa_mode('rounding_mode', 'SINGLE_ROUND')}"
RESCALE = f"scale32 = true, {ROUNDING}, per_channel = false, input_unsigned = false"
RESIZE = [IMAGE, Shape((2, 1, 2, 1)), Shape((0, 0)), Shape((0, 0))]

# The op, with a remark if it has several cases: its operands, its attributes, and its results.
CASES = {
    "abs": ([F], "", abs(F)),
    "abs of integers": ([N], "", abs(N)),
    "add": ([F, G], "", F + G),
    "add of integers": ([N, M], "", N + M),
    "argmax": ([F], "axis = 1 : i32", F.argmax(1).astype(np.int32)),
    "argmax of equal integers": ([N // 50], "axis = 2 : i32", (N // 50).argmax(2).astype(np.int32)),
    "arithmetic_right_shift": ([N, SHIFTS], "round = false", N >> SHIFTS),
    "arithmetic_right_shift rounded": ([N, SHIFTS], "round = true", (N + (1 << SHIFTS >> 1)) >> SHIFTS),
    "avg_pool2d": (
        [IMAGE, NONE, NONE],
        f"{WINDOW}, kernel = {array(3, 2)}, acc_type = f32",
        np.nanmean(windows(padded(IMAGE, 1, 1, 0, 1, np.nan), (3, 2), (1, 2)), (4, 5)),
    ),
    "bitwise_and": ([N, M], "", N & M),
    "bitwise_not": ([N], "", ~N),
    "bitwise_or": ([N, M], "", N | M),
    "bitwise_xor": ([N, M], "", N ^ M),
    "cast": ([F * 99], "", np.rint(F * 99).clip(-128, 127).astype(np.int8)),
    "cast to floats": ([N], "", N.astype(np.float32)),
    "cast to halves": ([F], "", F.astype(np.float16)),
    "cast to booleans": ([N // 50], "", N // 50 != 0),
    "ceil": ([F], "", np.ceil(F)),
    "clamp": ([F], "min_val = -0.5 : f32, max_val = 1.0 : f32", F.clip(-0.5, 1)),
    "clamp of integers": ([BYTES], "min_val = -5 : i8, max_val = 9 : i8", BYTES.clip(-5, 9)),
    "clz": ([abs(N)], "", (32 - np.frexp(abs(N))[1]).astype(np.int32)),
    "concat": ([F, G], "axis = 1 : i32", np.concatenate([F, G], 1)),
    "const": ([], "values = dense<[1, -2]> : tensor<2xi16>", np.int16([1, -2])),
    "conv2d": (
        [IMAGE, FILTERS, BIAS, NONE, NONE],
        f"{CONVOLUTION}, acc_type = f32",
        np.einsum("nhwcyx,fyxc->nhwf", PATCHES, FILTERS) + BIAS,
    ),
    "conv2d quantized": (
        [SMALL, SMALL_FILTERS, N[0, 0, :5], Constant("i8", 3), Constant("i8", -2)],
        f"{CONVOLUTION}, acc_type = i32",
        np.einsum(
            "nhwcyx,fyxc->nhwf",
            windows(padded(np.int32(SMALL) - 3, 1, 1, 0, 1), (3, 2), (1, 2), (2, 1)),
            np.int32(SMALL_FILTERS) + 2,
        )
        + N[0, 0, :5],
    ),
    "conv3d": (
        [VOLUME, CUBES, BIAS, NONE, NONE],
        f"pad = {array(*[0] * 6)}, stride = {array(2, 1, 1)}, dilation = {array(1, 1, 1)}, acc_type = f32",
        np.einsum("ndhwczyx,fzyxc->ndhwf", windows(VOLUME, (2, 3, 2), (2, 1, 1)), CUBES) + BIAS,
    ),
    "cos": ([F], "", np.cos(F)),
    "depthwise_conv2d": (
        [IMAGE, DEPTHWISE, F[0, 0, :6], NONE, NONE],
        f"{CONVOLUTION}, acc_type = f32",
        np.einsum("nhwcyx,yxcm->nhwcm", PATCHES, DEPTHWISE).reshape(2, 6, 4, 6) + F[0, 0, :6],
    ),
    "equal": ([N // 50, M // 50], "", N // 50 == M // 50),
    "erf": ([F], "", scipy.special.erf(F)),
    "exp": ([F], "", np.exp(F)),
    "fft2d": ([*PLANES], "inverse = false", *parts(np.fft.fft2(PLANES[0] + 1j * PLANES[1]))),
    "floor": ([F], "", np.floor(F)),
    "gather": ([F, np.int32([[2, 0], [1, 1]])], "", np.stack([F[0, [2, 0]], F[1, [1, 1]]])),
    "greater": ([F, G], "", F > G),
    "greater_equal": ([N // 50, M // 50], "", N // 50 >= M // 50),
    "identity": ([F], "", F),
    "intdiv": ([N * 9, M | 1], "", (N * 9 / (M | 1)).astype(np.int32)),
    "log": ([abs(F)], "", np.log(abs(F))),
    "logical_and": ([P, Q], "", P & Q),
    "logical_left_shift": ([N, SHIFTS], "", N << SHIFTS),
    "logical_not": ([P], "", ~P),
    "logical_or": ([P, Q], "", P | Q),
    "logical_right_shift": ([N, SHIFTS], "", (N.view(np.uint32) >> SHIFTS.view(np.uint32)).view(np.int32)),
    "logical_xor": ([P, Q], "", P ^ Q),
    "matmul": ([F, F.transpose(0, 2, 1), NONE, NONE], "", F @ F.transpose(0, 2, 1)),
    "matmul quantized": (
        [BYTES, BYTES.transpose(0, 2, 1), Constant("i8", 1), Constant("i8", 2)],
        "",
        (np.int32(BYTES) - 1) @ (np.int32(BYTES) - 2).transpose(0, 2, 1),
    ),
    "max_pool2d": (
        [IMAGE],
        f"{WINDOW}, kernel = {array(3, 2)}",
        windows(padded(IMAGE, 1, 1, 0, 1, -np.inf), (3, 2), (1, 2)).max((4, 5)),
    ),
    "maximum": ([np.where(P, np.nan, F), G], "", np.maximum(np.where(P, np.nan, F), G)),
    "maximum ignoring NaN": (
        [np.where(P, np.nan, F), G],
        f"nan_mode = {tosa_mode('nan_mode', 'IGNORE')}",
        np.fmax(np.where(P, np.nan, F), G),
    ),
    "minimum": ([F, np.where(Q, np.nan, G)], "", np.minimum(F, np.where(Q, np.nan, G))),
    "mul": ([F, G, Constant("i8", 0)], "", F * G),
    "mul shifted": ([N, M, Constant("i8", 3)], "", (N * M + 4) >> 3),
    "negate": ([F, NONE, NONE], "", -F),
    "pad": (
        [F, Shape((0, 1, 2, 0, 1, 3)), Constant("f32", 7)],
        "",
        np.pad(F, ((0, 1), (2, 0), (1, 3)), constant_values=7),
    ),
    "pow": ([abs(F), G], "", abs(F) ** G),
    "reciprocal": ([F], "", 1 / F),
    "reduce_all": ([P], "axis = 1 : i32", P.all(1, keepdims=True)),
    "reduce_any": ([P], "axis = 0 : i32", P.any(0, keepdims=True)),
    "reduce_max": ([F], "axis = 2 : i32", F.max(2, keepdims=True)),
    "reduce_min": ([N], "axis = 1 : i32", N.min(1, keepdims=True)),
    "reduce_product": ([F], "axis = 2 : i32", F.prod(2, keepdims=True)),
    "reduce_sum": ([F], "axis = 0 : i32", F.sum(0, keepdims=True)),
    "rescale": (
        [N * 9, Constant("i32", 1 << 30), Constant("i8", 32), Constant("i32", 0), Constant("i8", 5)],
        f"{RESCALE}, output_unsigned = false",
        (((N * 9 + 2) >> 2) + 5).clip(-128, 127).astype(np.int8),
    ),
    "reshape": ([F, Shape((19, 6))], "", F.reshape(19, 6)),
    "resize": (RESIZE, f"mode = {tosa_mode('resize_mode', 'BILINEAR')}", bilinear()),
    "resize to the nearest": (
        RESIZE,
        f"mode = {tosa_mode('resize_mode', 'NEAREST_NEIGHBOR')}",
        IMAGE.repeat(2, 1).repeat(2, 2)[:, 1:, 1:],
    ),
    "reverse": ([F], "axis = 2 : i32", F[..., ::-1]),
    "rfft2d": ([PLANES[0]], "", *parts(np.fft.rfft2(PLANES[0]))),
    "rsqrt": ([abs(F)], "", 1 / np.sqrt(abs(F))),
    "scatter": ([F, np.int32([[2], [0]]), G], "", scattered()),
    "select": ([Q, F, G], "", np.where(Q, F, G)),
    "sigmoid": ([F * 50], "", scipy.special.expit(F * 50)),
    "sin": ([F], "", np.sin(F)),
    "slice": ([F, Shape((1, 0, 4)), Shape((1, 2, 9))], "", F[1:, :2, 4:13]),
    "sub": ([G, F], "", G - F),
    "table": ([BYTES, TABLE], "", TABLE[np.int32(BYTES) + 128]),
    "tanh": ([F], "", np.tanh(F)),
    "tile": ([G, Shape((2, 3, 1))], "", np.tile(G, (2, 3, 1))),
    "transpose": ([F], "perms = array<i32: 2, 0, 1>", F.transpose(2, 0, 1)),
    "transpose_conv2d": (
        [IMAGE, FILTERS, BIAS, NONE, NONE],
        f"out_pad = {array(0, 0, 0, 0)}, stride = {array(2, 2)}, acc_type = f32",
        transposed_convolution(),
    ),
}
# The ops in the tests that follow the table, and the one that stands for what TOSA does not define.
OTHERS = {"apply_scale", "cond_if", "const_shape", "variable", "variable_read", "variable_write", "while_loop", "yield"}
UNDEFINED = {"custom"}
# MLIR 22 has these of TOSA 1.1's draft, and no lowering for them.
DRAFT = {"cast_from_block_scaled", "cast_to_block_scaled", "matmul_t_block_scaled", "dim"}
DRAFT |= {f"{name}_shape" for name in ("add", "sub", "mul", "div_ceil", "div_floor", "mod", "max", "min")}
DRAFT |= {f"{name}_shape" for name in ("exp2", "log2_ceil", "log2_floor", "concat", "slice")}


@pytest.fixture(scope="module")
def together():
    return build(CASES)


@pytest.mark.parametrize("case", CASES)
def test_op(together, case):
    compare(together, case, CASES[case])


SIZED = ("avg_pool2d", "max_pool2d", "gather", "scatter", "tile", "resize", "transpose_conv2d")


@pytest.mark.parametrize("ops", [SIZED, slow("")], ids=["some", "all"])
def test_ops_with_every_size_dynamic(ops):
    cases = {name: case for name, case in CASES.items() if name.startswith(ops) and name != "const"}
    program = build(cases, dynamic=range(5))
    for name, case in cases.items():
        compare(program, name, case)


@pytest.mark.parametrize("case", [slow(case) for case in CASES if case != "const"])
def test_op_alone_with_a_dynamic_batch(case):
    compare(build({case: CASES[case]}, dynamic=[0], threads=2), case, CASES[case])


@pytest.mark.parametrize("given", [slow("dense"), slow("resource"), slow("arguments")])
def test_ops_on_constants_and_on_arguments(given):
    program = build(CASES, given=given)
    for name, case in CASES.items():
        compare(program, name, case, given=given)


def test_no_op_is_forgotten():
    definitions = (Path(mlir.dialects.__path__[0]) / "_tosa_ops_gen.py").read_text()
    ops = set(re.findall(r'OPERATION_NAME = "tosa\.(\w+)"', definitions))
    assert ops == {case.split()[0] for case in CASES} | OTHERS | UNDEFINED | (DRAFT if MAJOR >= 22 else set())


def test_control_flow():
    body = """
      %r = "tosa.while_loop"(%a) ({
      ^bb0(%x: !a):
        %more = tosa.greater %b, %x : (!b, !a) -> tensor<i1>
        tosa.yield %more : tensor<i1>
      }, {
      ^bb0(%x: !a):
        %twice = tosa.add %x, %x : (!a, !a) -> !a
        tosa.yield %twice : !a
      }) : (!a) -> !r
      %s = "tosa.cond_if"(%c, %a, %b) ({
      ^bb0(%x: !a, %y: !b):
        %difference = tosa.sub %x, %y : (!a, !b) -> !s
        tosa.yield %difference : !s
      }, {
      ^bb0(%x: !a, %y: !b):
        tosa.yield %y : !b
      }) : (!c, !a, !b) -> !s"""
    f = function(body, ["tensor<i32>", "tensor<i32>", "tensor<i1>"], ["tensor<i32>"] * 2)
    assert (f(3, 100, True), f(7, 5, False)) == ((192, -97), (7, 5))


def test_control_flow_with_conditions_of_rank_one_and_unknown_ranks():
    body = """
      %grown = "tosa.while_loop"(%a) ({
      ^bb0(%x: tensor<*xi32>):
        %top = tosa.reduce_max %x {axis = 0 : i32} : (tensor<*xi32>) -> tensor<1xi32>
        %more = tosa.greater %b, %top : (!b, tensor<1xi32>) -> !c
        tosa.yield %more : !c
      }, {
      ^bb0(%x: tensor<*xi32>):
        %twice = tosa.add %x, %x : (tensor<*xi32>, tensor<*xi32>) -> tensor<*xi32>
        %longer = tosa.concat %x, %twice {axis = 0 : i32} : (tensor<*xi32>, tensor<*xi32>) -> tensor<*xi32>
        tosa.yield %longer : tensor<*xi32>
      }) : (!a) -> tensor<*xi32>
      %r = "tosa.cond_if"(%c, %grown) ({
      ^bb0(%x: tensor<*xi32>):
        tosa.yield %x : tensor<*xi32>
      }, {
      ^bb0(%x: tensor<*xi32>):
        tosa.yield %b : !b
      }) : (!c, tensor<*xi32>) -> !r"""
    f = function(body, ["tensor<?xi32>", "tensor<1xi32>", "tensor<1xi1>"], ["tensor<?xi32>"])
    assert f(np.int32([3]), np.int32([10]), np.array([True])).tolist() == [3, 6, 6, 12]
    assert f(np.int32([3]), np.int32([10]), np.array([False])).tolist() == [10]


def test_a_variable_without_a_value_starts_as_zeros():
    body = """%r = tosa.variable_read @last : !r
      tosa.variable_write @last, %a : !a"""
    f = function(body, ["tensor<2xui8>"], ["tensor<2xui8>"], "tosa.variable @last : tensor<2xui8>")
    assert [f(np.uint8([200, 1])).tolist() for _ in range(2)] == [[0, 0], [200, 1]]


def test_a_variable_keeps_its_value_between_calls():
    top = "tosa.variable @total = dense<1.0> : tensor<19xf32>"
    body = """%r = tosa.variable_read @total : !r
      %new = tosa.add %r, %a : (!r, !a) -> !a
      tosa.variable_write @total, %new : !a"""
    f, x = function(body, ["tensor<19xf32>"], ["tensor<19xf32>"], top), F[0, 0]
    for result, expected in zip([f(x), f(x), f(x)], [0 * x + 1, x + 1, 2 * x + 1], strict=True):
        same(result, expected)


def test_apply_scale():
    body = f"%r = tosa.apply_scale %a, %b, %c {{{ROUNDING}}} : (i32, i32, i8) -> i32"
    assert function(body, ["i32", "i32", "i8"], ["i32"])(1001, 3 << 28, 30) == 751


def test_unsigned_bytes():
    body = """
      %multiplier = "tosa.const"() {values = dense<1073741824> : tensor<1xi32>} : () -> tensor<1xi32>
      %shift = "tosa.const"() {values = dense<30> : tensor<1xi8>} : () -> tensor<1xi8>
      %middle = "tosa.const"() {values = dense<128> : tensor<1xui8>} : () -> tensor<1xui8>
      %zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
      %r = tosa.rescale %a, %multiplier, %shift, %middle, %zero {scale32 = true, ROUNDING,
          per_channel = false, input_unsigned = true, output_unsigned = false}
        : (!a, tensor<1xi32>, tensor<1xi8>, tensor<1xui8>, tensor<1xi8>) -> !r""".replace("ROUNDING", ROUNDING)
    check(body, [np.uint8([0, 127, 128, 255])], np.int8([-128, -1, 0, 127]))
    check("%r = tosa.cast %a : (!a) -> !r", [np.uint8([0, 127, 128, 255])], np.float32([0, 127, 128, 255]))


def test_unsigned_tensors_pass_through_other_dialects():
    body = """%buffer = memref.get_global @limits : memref<2xui8>
      %limits = bufferization.to_tensor %buffer restrict : memref<2xui8> to !a
      %r = tosa.minimum %a, %limits : (!a, !a) -> !r
      %first = arith.constant 0 : index
      %s = tensor.extract %r[%first] : !r"""
    top = 'memref.global "private" constant @limits : memref<2xui8> = dense<[200, 100]>'
    least, first = function(body, ["tensor<2xui8>"], ["tensor<2xui8>", "ui8"], top)(np.uint8([255, 130]))
    assert (least.tolist(), first) == ([200, 100], 200)


@pytest.mark.parametrize("index", [-1, 3])
def test_an_index_out_of_range(together, index):
    with pytest.raises(jit.ExecutionError, match=r"out of range in 'tosa\.gather' at <source>:\d+"):
        together.gather(F, np.int32([[0, 0], [0, index]]))
    with pytest.raises(jit.ExecutionError, match=r"out of range in 'tosa\.scatter'"):
        together.scatter(F, np.int32([[index], [0]]), G)


def test_a_constant_index_out_of_range():
    case = ([F, np.int32([[0], [1 << 30]])], "", F[:, :1])
    with pytest.raises(jit.ExecutionError, match=r"out of range in 'tosa\.gather'"):
        build({"gather": case}, given="dense").gather()


@pytest.mark.parametrize(
    ("op", "operand", "result", "reason"),
    [
        ("exp", "2xi32", "2xi32", "it takes floats"),
        ("bitwise_not", "2xf32", "2xf32", "it takes integers"),
        ("cast", "2xf32", "2xf8E5M2", "f8E5M2 is not supported"),
        ("abs", "*xf32", "*xf32", "the rank of an operand is unknown"),
    ],
)
def test_a_refusal_names_the_op_and_its_place(op, operand, result, reason):
    source = f"""func.func @f(%x: tensor<{operand}>) -> tensor<{result}> {{
      %y = tosa.{op} %x : (tensor<{operand}>) -> tensor<{result}>
      return %y : tensor<{result}> }}"""
    with pytest.raises(jit.CompileError, match=f"^<source>:2:12: 'tosa.{op}' cannot be lowered: {reason}$"):
        jit.compile(source)


@pytest.mark.parametrize(
    ("op", "reason"),
    [
        ("tosa.rfft2d %any : (tensor<*xf32>) -> (!r, !r)", "an operand has rank 1, not 3"),
        ("tosa.tile %any, %many : (tensor<*xf32>, !tosa.shape<1>) -> !r", "a size does not fit in 64 bits"),
    ],
)
def test_a_refusal_of_what_only_inferred_shapes_show(op, reason):
    body = f"""%any = tosa.abs %a : (!a) -> tensor<*xf32>
      %many = tosa.const_shape {{values = dense<{1 << 62}> : tensor<1xindex>}} : () -> !tosa.shape<1>
      %r{", %s" * ("fft" in op)} = {op}"""
    with pytest.raises(jit.CompileError, match=f"'{op.split()[0]}' cannot be lowered: {reason}$"):
        function(body, ["tensor<4xf32>"], ["tensor<*xf32>"])
