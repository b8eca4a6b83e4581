"""Ops for which upstream has no lowering."""

import numpy as np
import pytest
from kit import function, same, sample, slow, type_of
from mlir import jit

X = sample("f32", 4, 5, 6)
AT = np.int32([[[3, 0], [0, 5], [1, 1]], [[2, 4], [3, 5], [0, 0]]])
PICKED = X[AT[..., 0], :, AT[..., 1]]


@pytest.mark.parametrize("part", ["?x3x?", slow("?x3x1x?x1")])
def test_gather_and_scatter(part):
    body = """%r = tensor.gather %a[%b] gather_dims([0, 2]) : (!a, !b) -> !r
      %s = tensor.scatter %c into %a[%b] scatter_dims([0, 2]) unique : (!c, !a, !b) -> !a"""
    whole, part = "tensor<?x?x6xf32>", f"tensor<{part}xf32>"
    f = function(body, [whole, "tensor<?x3x2xi32>", part], [part, whole])
    picked, x, scattered = PICKED[:, :, None, :, None] if "x1x" in part else PICKED, X.copy(), X.copy()
    scattered[AT[..., 0], :, AT[..., 1]] *= -1
    for actual, expected in zip((*f(x, AT, -picked), x), (picked, scattered, X), strict=True):
        same(actual, expected, 0)
    for bad in (AT + 1, AT - 1):
        with pytest.raises(jit.ExecutionError, match=r"out of range in 'tensor.gather'"):
            f(x, bad, picked)
    for arguments in ((x, AT, picked[:1]), (x[:, :4], AT, picked)):
        with pytest.raises(ValueError, match=r"'tensor.scatter'"):
            f(*arguments)


def test_one_unsigned_element_is_scattered_and_gathered():
    body = """%s = tensor.scatter %c into %a[%b] scatter_dims([0]) unique : (!c, !a, !b) -> !a
      %r = tensor.gather %a[%b] gather_dims([0]) : (!a, !b) -> !r"""
    types = ["tensor<3xui8>", "tensor<1xindex>", "tensor<ui8>"]
    f, x, new = function(body, types, types[::-2]), np.uint8([1, 200, 3]), np.array(255, np.uint8)
    assert [result.tolist() for result in f(x, np.int64([1]), new)] == [200, [1, 255, 3]]
    with pytest.raises(jit.ExecutionError, match=r"out of range in 'tensor.scatter'"):
        f(x, np.int64([3]), new)


def test_bitcast():
    body = """%r = tensor.bitcast %a : !a to !r  %s = tensor.bitcast %r : !r to !s  %t = tensor.bitcast %s : !s to !t
      %k = arith.constant dense<[1, 0xBF800000]> : tensor<2xui32>  %u = tensor.bitcast %k : tensor<2xui32> to !u"""
    f = function(body, ["tensor<?xf32>"], ["tensor<?xui32>", "tensor<4xi32>", "tensor<?xf32>", "tensor<2xf32>"])
    x = np.uint32([0x80000000, 0x7FC00001, 0xBFC00000, 1]).view(np.float32)
    constant = np.uint32([1, 0xBF800000])
    assert [result.tobytes() for result in f(x)] == [x.tobytes()] * 3 + [constant.tobytes()]
    with pytest.raises(ValueError, match=r"'tensor.bitcast'"):
        f(x[:3])


def test_a_masked_write_into_an_argument():
    body = """%mask = vector.create_mask %b, %c : vector<2x3xi1>  %one = arith.constant 1 : index
      %v = arith.constant dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]> : vector<3x2xf32>
      %r = vector.mask %mask { vector.transfer_write %v, %a[%one, %one]
        {in_bounds = [true, true], permutation_map = affine_map<(i, j) -> (j, i)>} : vector<3x2xf32>, !a
      } : vector<2x3xi1> -> !a"""
    f, x = function(body, ["tensor<?x?xf32>", "index", "index"], ["tensor<?x?xf32>"]), np.zeros((3, 3), np.float32)
    assert f(x, 2, 2).tolist() == [[0, 0, 0], [0, 1, 3], [0, 2, 4]]
    assert not x.any()
    with pytest.raises(jit.ExecutionError, match="out of range"):
        f(x, 2, 3)


def test_loads_and_stores_of_several_rows():
    body = """%v = vector.load %a[%b, %b, %b] : !a, vector<2x3xf32>
      vector.store %v, %a[%c, %c, %c] : !a, vector<2x3xf32>"""
    f, x, expected = function(body, ["memref<?x?x?xf32>", "index", "index"]), X.copy(), X.copy()
    expected[0, :2, :3] = X[3, 3:, 3:]
    f(x, 3, 0)
    same(x, expected, 0)
    for starts, name in (((3, 0), "load"), ((0, 3), "store")):
        with pytest.raises(jit.ExecutionError, match=f"out of range in 'vector.{name}'"):
            f(X[:, :4].copy(), *starts)


@pytest.mark.parametrize(
    "allocation, layout, end",
    [
        ("alloc(%n)[%b, %c]", "[1, ?], offset: ?", "memref.dealloc %m : !m"),
        ("alloca(%n)", "[-1, 7], offset: 3", ""),
        slow("alloc(%n)", "[40, 2]", ""),
    ],
)
def test_an_allocation_with_strides(allocation, layout, end):
    body = f"""%one = arith.constant 1 : index  %n = memref.dim %a, %one : !a  %m = memref.{allocation} : !m
      memref.copy %a, %m : !a to !m  %r = memref.alloc(%n) : !a  memref.copy %m, %r : !m to !a  {end}"""
    type = "memref<4x?xf32>"
    f = function(body, [type, "index", "index"], [type], f"!m = memref<4x?xf32, strided<{layout}>>")
    for x in (X[:, 0].copy(), X[:, 0, :0].copy()):
        same(f(x, 100, 9), x, 0)
    for offset, stride in ((-1, 9), (0, -9), (0, 1 << 62)) if "?" in layout else ():
        with pytest.raises(ValueError, match=r"'memref.alloc'"):
            f(X[:, 0].copy(), offset, stride)


@pytest.mark.parametrize("element", ["f32", slow("f16"), slow("bf16"), slow("f64"), "i32"])
def test_atomic_products(element):
    kind = "f" if "f" in element else "i"
    body = f"""scf.forall (%i) in (6) {{
        %x = memref.load %b[%i] : !b
        %old = memref.atomic_rmw mul{kind} %x, %a[%c] : ({element}, !a) -> {element}
      }}
      %sum = memref.generic_atomic_rmw %a[%c] : !a {{
      ^bb0(%x: {element}):
        %twice = arith.add{kind} %x, %x : {element}
        memref.atomic_yield %twice : {element}
      }}
      %last = memref.load %b[%c] : !b
      %r = memref.atomic_rmw mul{kind} %last, %a[%c] : ({element}, !a) -> {element}"""
    x, factors = (np.array(numbers, sample(element).dtype) for numbers in ([5, 1], [2, -3, 1, 2, -1, 2]))
    f = function(body, [f"memref<?x{element}>", type_of(factors, kind="memref"), "index"], [element], threads=2)
    assert (f(x, factors, 1), x.tolist()) == (48, [5, -144])
    with pytest.raises(jit.ExecutionError, match=r"out of range in 'memref.atomic_rmw'"):
        f(x, factors, 2)
