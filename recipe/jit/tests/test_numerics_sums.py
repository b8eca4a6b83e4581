"""Sums of halves round once, softmax survives its edge cases, and long sums keep their digits."""

import ml_dtypes
import numpy as np
import pytest
import scipy.special
from floats import close, literal, rounded
from kit import DTYPES, function, slow, type_of, windows
from mlir import jit

HALVES = pytest.mark.parametrize("element", ["bf16", slow("f16")])
ROWS = """{indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>%s],
  iterator_types = ["parallel", "reduction"]}"""


def numbers(element, *shape):
    """Multiples of 1/8 whose sums and sums of products are exact in f32, and not in a half."""
    return (np.random.default_rng(shape).integers(-20, 64, shape) / 8).astype(DTYPES[element])


def wide(*arrays):
    return [x.astype(float) for x in arrays]


def pooled(x, _):
    return windows(x, (7, 7), (1, 1)).sum((-1, -2))


def convolved(x, w):
    return np.einsum("nhwcij,ijcf->nhwf", windows(x, w.shape[:2], (1, 1)), w)


def depthwise(x, w):
    return np.einsum("nhwcij,ijc->nhwc", windows(x, w.shape[:2], (1, 1)), w)


MAPS = ", ".join(f"affine_map<(i, j, k) -> ({axes})>" for axes in ("k, i", "j, k", "i, j"))
NAMED = {
    "matmul": ((5, 300), (300, 19), np.matmul),
    "dot": ((900,), (900,), np.dot),
    "pooling_nhwc_sum": ((1, 8, 9, 3), (7, 7), pooled),
    "matvec": ((5, 300), (300,), np.matmul),
    "vecmat": ((300,), (300, 5), np.matmul),
    "batch_matmul": ((2, 3, 300), (2, 300, 9), np.matmul),
    "batch_reduce_matmul": ((2, 3, 300), (2, 300, 9), lambda a, b: (a @ b).sum(0)),
    "mmt4d": ((2, 40, 2, 4), (3, 40, 2, 4), lambda a, b: np.einsum("mkac,nkbc->mnab", a, b)),
    f"contract indexing_maps = [{MAPS}]": ((300, 4), (5, 300), lambda a, b: (b @ a).T),
    "conv_1d": ((310,), (300,), np.correlate),
    "conv_2d_nhwc_hwcf": ((1, 6, 7, 30), (3, 3, 30, 5), convolved),
    "depthwise_conv_2d_nhwc_hwc": ((1, 8, 9, 3), (7, 7, 3), depthwise),
}
STORAGE = [("tensor", ()), ("memref", range(4)), ("tensor", range(4)), ("memref", ())]


@HALVES
@pytest.mark.parametrize(
    ("name", "kind", "dynamic"),
    [
        pytest.param(name, *storage, marks=[pytest.mark.slow] * (n + m > 2), id=f"{name.split()[0]}-{storage[0]}{m}")
        for n, name in enumerate(NAMED)
        for m, storage in enumerate(STORAGE)
    ],
)
def test_named_ops_round_once(name, kind, dynamic, element):
    *shapes, reference = NAMED[name]
    a, b = (numbers(element, *shape) for shape in shapes)
    product = reference(*wide(a, b))
    start = np.asarray(numbers(element, *product.shape))
    expected, types = (
        rounded(product + start.astype(float), element),
        [type_of(x, dynamic, kind) for x in (a, b, start)],
    )
    op = f"linalg.{name} ins(%a, %b : !a, !b) outs(%c : !c)"
    if kind == "tensor":
        start = function(f"%r = {op} -> !r", types, types[2:])(a, b, start)
    else:
        function(op, types)(a, b, start)
    close(start, np.asarray(expected))


BODIES = {
    "subtraction": ("%y = arith.subf %t, %x : !h", lambda x: -x),
    "squares": ("%p = arith.mulf %x, %x : !h\n%y = arith.addf %p, %t : !h", np.square),
    "fma": ("%y = math.fma %x, %x, %t : !h", np.square),
    "casts": (
        "%u = arith.extf %t : !h to f32\n%v = arith.extf %x : !h to f32\n%w = arith.addf %u, %v : f32\n"
        "%y = arith.truncf %w : f32 to !h",
        lambda x: x,
    ),
    "select": (
        "%n = arith.negf %x : !h\n%p = arith.cmpf ogt, %x, %n : !h\n%w = arith.addf %t, %x : !h\n"
        "%y = arith.select %p, %w, %t : !h",
        lambda x: np.maximum(x, 0),
    ),
    "if": (
        "%n = arith.negf %x : !h\n%p = arith.cmpf ogt, %x, %n : !h\n%y = scf.if %p -> !h {\n"
        "%w = arith.addf %t, %x : !h\nscf.yield %w : !h } else { scf.yield %t : !h }",
        lambda x: np.maximum(x, 0),
    ),
}


@HALVES
@pytest.mark.parametrize("name", BODIES)
def test_a_sum_beside_a_maximum(name, element):
    (text, term), x, start = BODIES[name], numbers(element, 3, 1000), numbers(element, 3)
    body = f"""%s, %r = linalg.generic {ROWS % ", affine_map<(i, j) -> (i)>"} ins(%a : !a) outs(%b, %b : !b, !b) {{
      ^bb0(%x: !h, %top: !h, %t: !h):
        {text}
        %z = arith.maximumf %top, %x : !h
        linalg.yield %z, %y : !h, !h
      }} -> (!b, !b)"""
    types = [type_of(x, [1]), type_of(start)]
    total, top = function(body, types, types[1:] * 2, f"!h = {element}")(x, start)
    close(total, rounded(term(*wide(x)).sum(1) + start.astype(float), element))
    close(top, np.maximum(x.max(1), start))


@pytest.mark.parametrize("threads", [1, slow(2)])
def test_reductions_may_pass_the_largest_half(threads):
    x = np.float16([[60000, 60000, 1, -60000, -60000], [1000, 1000, 2**-10, 2**-10, 1]])
    body = """%r = linalg.reduce {arith.addf} ins(%a : !a) outs(%b : !b) dimensions = [1]
      %s = linalg.reduce {arith.mulf} ins(%a : !a) outs(%b : !b) dimensions = [1]"""
    f = function(body, [type_of(x), "tensor<2xf16>"], ["tensor<2xf16>"] * 2, threads=threads)
    total, product = f(x, np.ones(2, np.float16))
    assert total.tolist() == [2, 2002]
    assert product.tolist() == [np.inf, np.float16(1e6 / 2**20)]


@HALVES
def test_a_sum_in_tosa(element):
    x = np.ones((4096, 2), DTYPES[element])
    f = function("%r = tosa.reduce_sum %a {axis = 0 : i32} : (!a) -> !r", [type_of(x)], [type_of(x[:1])])
    assert f(x).astype(float).tolist() == [[4096, 4096]]


@pytest.mark.parametrize("result", ["f16", slow("f32")])
def test_a_matmul_of_halves_gets_a_kernel_and_packs_its_weights_once(result):
    x, w = numbers("f16", 8, 64), numbers("f16", 64, 32)
    program = jit.compile(f"""!r = tensor<8x32x{result}>
      func.func @f(%x: {type_of(x)}) -> !r {{
        %w = arith.constant {literal(w)} : {type_of(w)}
        %zero = arith.constant 0.0 : {result}
        %empty = tensor.empty() : !r
        %zeros = linalg.fill ins(%zero : {result}) outs(%empty : !r) -> !r
        %y = linalg.matmul ins(%x, %w : {type_of(x)}, {type_of(w)}) outs(%zeros : !r) -> !r
        return %y : !r }}""")
    close(program.f(x), rounded(np.matmul(*wide(x, w)), result))
    assert "jit.contract" in program.lowered
    assert "jit.constant" in program.lowered


def test_a_sparse_matrix_of_halves():
    x = np.ones((2, 1024), DTYPES["bf16"])
    top = "!sparse = tensor<2x1024xbf16, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>>"
    body = """%m = sparse_tensor.convert %a : !a to !sparse
      %r = linalg.matvec ins(%m, %b : !sparse, !b) outs(%c : !c) -> !r"""
    inputs = x, x[0], x[:, 0] * 0
    f = function(body, [*map(type_of, inputs)], [type_of(inputs[2])], top)
    assert f(*inputs).astype(float).tolist() == [1024, 1024]


@HALVES
def test_reductions_of_vectors(element):
    x = numbers(element, 64)
    body = """%i = arith.constant 0 : index
      %n = arith.constant 50 : index
      %v = vector.transfer_read %a[%i], %b : !a, !v
      %r = vector.reduction <add>, %v, %b : !v into !b
      %mask = vector.create_mask %n : vector<64xi1>
      %s = vector.mask %mask { vector.multi_reduction <add>, %v, %b [0] : !v to !b } : vector<64xi1> -> !b
      %t = vector.contract {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
        iterator_types = ["reduction"]} %v, %v, %b : !v, !v into !b"""
    results = function(body, [type_of(x), element], [element] * 3, f"!v = vector<64x{element}>")(x, 256)
    (x,) = wide(x)
    assert list(results) == rounded(256 + np.array([x.sum(), x[:50].sum(), x @ x]), element).astype(float).tolist()


@pytest.mark.parametrize(
    ("element", "kind", "axis"),
    [("bf16", "tensor", 1), ("f32", "memref", 0), slow("f16", "memref", 1), slow("f64", "tensor", 0)],
)
def test_softmax(element, kind, axis):
    x, top = numbers(element, 8, 3000), ml_dtypes.finfo(DTYPES[element]).max
    x[1], x[2, 1:], x[3, :2], x[4], x[5, 7], x[6, 7], x[7] = -np.inf, -np.inf, top, -top, np.nan, np.inf, 0
    x = np.moveaxis(x, 1, axis).copy()
    with np.errstate(all="ignore"):
        expected = rounded(scipy.special.softmax(x.astype(float), axis), element)
    op, types = f"linalg.softmax dimension({axis}) ins(%a : !a) outs(%b : !b)", [type_of(x, [0], kind)] * 2
    result = np.zeros_like(x)
    if kind == "tensor":
        result = function(f"%r = {op} -> !r", types, types[:1])(x, result)
    else:
        function(op, types)(x, result)
    close(result, expected, 1 if x.itemsize == 2 else 128)


def test_a_term_of_a_sum_is_rounded_as_its_source_says():
    body = """%r = linalg.reduce ins(%a : !a) outs(%b : !b) dimensions = [0] (%x: f16, %sum: f16) {
      %large = arith.constant 2048.0 : f16
      %coarse = arith.addf %x, %large : f16
      %even = arith.subf %coarse, %large : f16
      %more = arith.addf %sum, %even : f16
      linalg.yield %more : f16
    }"""
    assert (
        function(body, ["tensor<4xf16>", "tensor<f16>"], ["tensor<f16>"])(np.full(4, 2.5, "f2"), np.zeros((), "f2"))
        == 8
    )
