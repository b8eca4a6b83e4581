"""An index out of range or a zero divisor in a kernel raises, names its op, and changes nothing."""

import numpy as np
import pytest
from devices import mostly_vulkan, on
from mlir import jit
from numpy.testing import assert_array_equal
from test_gpu_kernels import AXPY, launch
from test_gpu_models import elementwise

FAR = (4, -1, 2**32, 2**62)


def refused(function, *arguments, op):
    with pytest.raises((jit.ExecutionError, ValueError), match=rf"'{op}'.* <source>:\d+:\d+"):
        function(*arguments)
    return True


@mostly_vulkan
def test_a_lookup_in_a_linalg_body(build):
    f = build("""
    func.func @f(%table: tensor<?xf32>, %tokens: tensor<2xi64>) -> tensor<2xf32> {
      %empty = tensor.empty() : tensor<2xf32>
      %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
          iterator_types = ["parallel"]} ins(%tokens : tensor<2xi64>) outs(%empty : tensor<2xf32>) {
        ^bb0(%token: i64, %old: f32):
          %at = arith.index_cast %token : i64 to index
          %value = tensor.extract %table[%at] : tensor<?xf32>
          linalg.yield %value : f32
      } -> tensor<2xf32>
      return %y : tensor<2xf32>
    }""").f
    table = np.float32([5, 6, 7, 8])
    assert all(refused(f, table, np.int64([0, token]), op=r"(tensor.extract|memref.load)") for token in FAR)
    assert_array_equal(f(table, np.int64([3, 0])), [8, 5])


@pytest.mark.parametrize("name", ["divsi", "remui", "floordivsi", "remsi", "ceildivui"])
def test_a_zero_divisor_in_a_linalg_body(build, name):
    f = build(elementwise("i32", f"arith.{name} %a, %b : i32")).f
    assert refused(f, np.int32([6, 6]), np.int32([3, 0]), op=r"arith.\w+")
    assert f(np.int32([6]), np.int32([3])) == (0 if name.startswith("rem") else 2)


def test_a_kernel_that_reads_past_its_argument(build):
    x, y = np.ones(4, np.float32), np.ones(8, np.float32)
    assert refused(build(AXPY).axpy, 2.0, x, y, 1, 8, op="memref.load")
    assert_array_equal(y, 1)


@on("lavapipe", "simulator")
def test_each_memory_and_a_divisor_in_a_kernel(build):
    shared, private = "memref<4xi32, #gpu.address_space<workgroup>>", "memref<4xi32>"
    body = f"""
      %six = arith.constant 6 : i32
      %own = memref.alloca() : {private}
      %quotient = arith.divsi %six, %divisor : i32
      memref.store %quotient, %own[%i] : {private}
      %a = memref.load %own[%i] : {private}
      memref.store %a, %shared[%j] : {shared}
      %b = memref.load %shared[%j] : {shared}
      %c = memref.atomic_rmw addi %b, %x[%k] : (i32, memref<?xi32>) -> i32"""
    parameters = "%i: index, %j: index, %k: index, %divisor: i32, %x: memref<?xi32>"
    f, x = build(launch(parameters, body, 1, f"workgroup(%shared : {shared})")).f, np.zeros(4, np.int32)
    for far in FAR[::3]:
        assert refused(f, far, 0, 0, 1, x, op="memref.store")
        assert refused(f, 0, far, 0, 1, x, op="memref.store")
        assert refused(f, 0, 0, far, 1, x, op="memref.atomic_rmw")
    assert refused(f, 0, 0, 0, 0, x, op="arith.divsi")
    f(3, 3, 3, 2, x)
    assert_array_equal(x, [0, 0, 0, 3])


def test_a_search_that_runs_off_the_end_stops(build):
    body = """
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %end = scf.while (%i = %zero) : (index) -> index {
        %more = memref.load %x[%i] : memref<?xi1>
        scf.condition(%more) %i : index
      } do {
      ^bb0(%i: index):
        %next = arith.addi %i, %one : index
        scf.yield %next : index
      }
      memref.store %end, %y[] : memref<index>"""
    f, y = build(launch("%x: memref<?xi1>, %y: memref<index>", body)).f, np.array(0)
    assert refused(f, np.ones(5, bool), y, op="memref.load")
    f(np.arange(5) != 3, y)
    assert y == 3


def test_a_zero_divisor_in_one_lane(build):
    body = """
      %a = memref.load %x[] : memref<i32>
      %dividends = vector.broadcast %a : i32 to vector<2xi32>
      %divisors = vector.from_elements %b, %a : vector<2xi32>
      %rests = arith.remsi %dividends, %divisors : vector<2xi32>
      %rest = vector.extract %rests[0] : i32 from vector<2xi32>
      memref.store %rest, %x[] : memref<i32>"""
    f, x = build(launch("%b: i32, %x: memref<i32>", body)).f, np.array(-(2**31), np.int32)
    assert refused(f, 0, x, op="arith.remsi")
    f(3, x)
    assert x == -2


@on(slow=["simulator"])
@pytest.mark.parametrize(
    ("op", "text"),
    [
        ("vector.load", "%v = vector.load %x[%i] : !x, vector<2xf32>"),
        ("memref.subview", "%part = memref.subview %x[%i] [2] [1] : !x to !part"),
        (
            "memref.reinterpret_cast",
            "%part = memref.reinterpret_cast %x to offset: [%i], sizes: [2], strides: [1] : !x to !part",
        ),
    ],
    ids=["load", "subview", "reinterpretation"],
)
def test_vectors_and_views_in_a_cuda_kernel(build, op, text):
    body = f"""
      {text}
      {"%v = vector.load %part[%t] : !part, vector<2xf32>" * ("%part" in text)}
      %last = vector.extract %v[1] : f32 from vector<2xf32>
      memref.store %last, %x[%t] : !x"""
    aliases = "!x = memref<?xf32> !part = memref<2xf32, strided<[1], offset: ?>>"
    f, x = build(aliases + launch("%x: !x, %i: index", body)).f, np.float32([1, 2, 3, 4])
    assert refused(f, x, 3, op=op)
    f(x, 2)
    assert x[0] == 4
