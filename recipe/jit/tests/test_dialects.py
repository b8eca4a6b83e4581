"""The less common ops of each dialect reach LLVM too."""

import numpy as np
import pytest
import scipy.special
from kit import check, function, same, sample, slow, type_of

X = sample("f32", 4, 6)
UNARY = {
    **{
        name: getattr(np, name)
        for name in [
            "cbrt",
            "ceil",
            "cos",
            "cosh",
            "exp2",
            "floor",
            "log",
            "log10",
            "log2",
            "sin",
            "sinh",
            "sqrt",
            "tan",
        ]
    },
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("cos", "sin", "sinh", "tan", "tanh")},
    "erf": scipy.special.erf,
    "erfc": scipy.special.erfc,
    "exp": np.exp,
    "expm1": np.expm1,
    "tanh": np.tanh,
    "absf": abs,
    "log1p": np.log1p,
    "roundeven": np.rint,
    "trunc": np.trunc,
    "rsqrt": lambda x: x**-0.5,
}


@pytest.mark.parametrize("element", ["f16", slow("bf16"), slow("f32"), slow("f64")])
def test_math(element):
    x = np.linspace(0.05, 0.95, 11).astype(sample(element).dtype)
    body = "".join(f"%{name} = math.{name} %a : !a\n" for name in UNARY) + "%atan2 = math.atan2 %a, %sqrt : !a\n"
    names = [*UNARY, "atan2"]
    body += f"%r = tensor.concat dim(0) %{', %'.join(names)} : ({', '.join(['!a'] * len(names))}) -> !r"
    results = function(body, [type_of(x)], [f"tensor<{11 * len(names)}x{element}>"])(x).reshape(-1, 11)
    exact = x.astype(float)
    expected = [*(reference(exact) for reference in UNARY.values()), np.arctan2(exact, exact**0.5)]
    for result, wanted in zip(results, expected, strict=True):
        same(result, wanted.astype(x.dtype), {"f16": 2e-3, "bf16": 2e-2, "f32": 1e-6, "f64": 1e-14}[element])


@pytest.mark.parametrize(
    "op, types, arguments, expected",
    [
        ("arith.ceildivsi %a, %b : i32", "i32 i32 i32", (-7, 2), -3),
        ("arith.floordivsi %a, %b : i32", "i32 i32 i32", (-7, 2), -4),
        ("arith.remf %a, %b : f32", "f32 f32 f32", (7.5, 2), 1.5),
        ("index.ceildivu %a, %b", "index index index", (7, 2), 4),
        ("math.ipowi %a, %b : i64", "i64 i64 i64", (3, 20), 3**20),
        ("math.fpowi %a, %b : f64, i32", "f64 i32 f64", (2, -3), 0.125),
        ("math.fpowi %a, %b : f32, i64", "f32 i64 f32", (2, 3), 8),
        ("math.isnan %a : f32", "f32 i1", (np.nan,), True),
        ("complex.pow %a, %b : complex<f64>", "complex<f64> complex<f64> complex<f64>", (1j, 2), -1),
        ("complex.abs %a : complex<f32>", "complex<f32> f32", (3 + 4j,), 5),
    ],
    ids=lambda value: value.split()[0] if isinstance(value, str) else "",
)
def test_scalars(op, types, arguments, expected):
    *parameters, result = types.split()
    assert function(f"%r = {op}", parameters, [result])(*arguments) == pytest.approx(expected, rel=1e-12)


# Each takes X as %a, of a tensor type.
CASES = {
    "scf.forall": (
        """%r = scf.forall (%i) in (4) shared_outs(%out = %a) -> !a {
          %row = tensor.extract_slice %a[%i, 0] [1, 6] [1, 1] : !a to tensor<6xf32>
          %negated = arith.negf %row : tensor<6xf32>
          scf.forall.in_parallel {
            tensor.parallel_insert_slice %negated into %out[%i, 0] [1, 6] [1, 1] : tensor<6xf32> into !a
          }
        }""",
        -X,
    ),
    "scf.reduce": (
        """%four = arith.constant 4 : index
        %sum = scf.parallel (%i) = (%zero) to (%four) step (%one) init (%nought) -> f32 {
          %x = tensor.extract %a[%i, %i] : !a
          scf.reduce(%x : f32) {
          ^bb0(%p: f32, %q: f32):
            %both = arith.addf %p, %q : f32
            scf.reduce.return %both : f32
          }
        }
        %r = tensor.from_elements %sum : !r""",
        np.asarray(X.trace()),
    ),
    "affine.parallel": (
        """%m = memref.alloc() : memref<4x6xf32>
        affine.parallel (%i, %j) = (0, 0) to (4, 6) {
          %x = tensor.extract %a[%i, %j] : !a
          affine.store %x, %m[3 - %i, (%j + 1) mod 6] : memref<4x6xf32>
        }
        %r = bufferization.to_tensor %m restrict : memref<4x6xf32> to !r""",
        np.roll(X[::-1], 1, 1),
    ),
    "cf.br": (
        """cf.br ^loop(%a, %zero : !a, index)
        ^loop(%x: !a, %n: index):
          %r = arith.addf %x, %a : !a
          %next = arith.addi %n, %one : index
          %again = arith.cmpi ule, %n, %one : index
          cf.cond_br %again, ^loop(%r, %next : !a, index), ^done
        ^done:""",
        4 * X,
    ),
    "tensor.generate": (
        """%r = tensor.generate {
        ^bb0(%i: index, %j: index):
          %x = tensor.extract %a[%j, %i] : !a
          tensor.yield %x : f32
        } : !r""",
        X.T,
    ),
    "linalg.softmax": (
        "%r = linalg.softmax dimension(0) ins(%a : !a) outs(%a : !a) -> !a",
        scipy.special.softmax(X, 0),
    ),
    "linalg.elementwise": (
        "%r = linalg.elementwise kind=#linalg.elementwise_kind<mul> ins(%a, %a : !a, !a) outs(%a : !a) -> !a",
        X * X,
    ),
    "linalg.pack": (
        """%empty = tensor.empty() : !r
        %r = linalg.pack %a padding_value(%nought : f32) inner_dims_pos = [1] inner_tiles = [4] into %empty
          : !a -> !r""",
        np.pad(X, ((0, 0), (0, 2))).reshape(4, 2, 4),
    ),
    "vector.contract": (
        """%v = vector.transfer_read %a[%zero, %zero], %nought : !a, vector<4x8xf32>
        %start = arith.constant dense<0.0> : vector<4x4xf32>
        %product = vector.contract {iterator_types = ["parallel", "parallel", "reduction"], indexing_maps = [
            affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]}
          %v, %v, %start : vector<4x8xf32>, vector<4x8xf32> into vector<4x4xf32>
        %empty = tensor.empty() : !r
        %r = vector.transfer_write %product, %empty[%zero, %zero] : vector<4x4xf32>, !r""",
        X @ X.T,
    ),
    "vector.mask": (
        """%mask = vector.constant_mask [2, 3] : vector<4x6xi1>
        %v = vector.mask %mask { vector.transfer_read %a[%zero, %zero], %nought : !a, vector<4x6xf32> }
          : vector<4x6xi1> -> vector<4x6xf32>
        %start = arith.constant dense<0.0> : vector<4xf32>
        %sums, %last = vector.scan <add>, %v, %start {inclusive = true, reduction_dim = 1}
          : vector<4x6xf32>, vector<4xf32>
        %r = vector.transfer_write %sums, %a[%zero, %zero] : vector<4x6xf32>, !a""",
        np.pad(X[:2, :3], ((0, 2), (0, 3))).cumsum(1),
    ),
    "memref.realloc": (
        """%x = tensor.extract %a[%one, %one] : !a
        %small = memref.alloc() : memref<1xf32>
        memref.store %x, %small[%zero] : memref<1xf32>
        %large = memref.realloc %small : memref<1xf32> to memref<2xf32>
        memref.store %nought, %large[%one] : memref<2xf32>
        %r = bufferization.to_tensor %large restrict : memref<2xf32> to !r""",
        np.float32([X[1, 1], 0]),
    ),
    "async.group": (
        """%four = arith.constant 4 : index
        %m = memref.alloc() : memref<4xf32>
        %group = async.create_group %four : !async.group
        scf.for %i = %zero to %four step %one {
          %x = tensor.extract %a[%i, %one] : !a
          %token = async.execute {
            %box = memref.alloc() : memref<f32>
            memref.store %x, %box[] : memref<f32>
            %y = memref.load %box[] : memref<f32>
            memref.store %y, %m[%i] : memref<4xf32>
            memref.dealloc %box : memref<f32>
            async.yield
          }
          %rank = async.add_to_group %token, %group : !async.token
        }
        async.await_all %group
        %r = bufferization.to_tensor %m restrict : memref<4xf32> to !r""",
        X[:, 1],
    ),
}


@pytest.mark.parametrize("threads", [slow(1), 2])
@pytest.mark.parametrize("case", CASES)
def test_arrays(case, threads):
    body, expected = CASES[case]
    constants = (
        "%zero = arith.constant 0 : index\n%one = arith.constant 1 : index\n%nought = arith.constant 0.0 : f32\n"
    )
    same(function(constants + body, [type_of(X)], [type_of(expected)], threads=threads)(X), expected)


def test_a_variable_keeps_an_argument():
    top = "ml_program.global private mutable @kept(dense<0> : tensor<2xi32>) : tensor<2xi32>"
    body = "ml_program.global_store @kept = %a : !a\n%r = ml_program.global_load @kept : !a"
    same(function(body, ["tensor<2xi32>"], ["tensor<2xi32>"], top)(np.int32([5, 6])), np.int32([5, 6]))


@pytest.mark.slow
def test_a_vector_of_several_axes_keeps_its_negative_zeros():
    body = """%zero = arith.constant 0 : index
      %zeros = arith.constant dense<-0.0> : !v
      %unused = arith.constant 0.0 : f32
      %x = vector.transfer_read %a[%zero, %zero, %zero], %unused : !a, !v
      %y = arith.divf %x, %zeros : !v
      %r = vector.transfer_write %y, %a[%zero, %zero, %zero] : !v, !a"""
    x = np.ones((2, 3, 4), np.float32)
    check(body, [x], x * -np.inf, top="!v = vector<2x3x4xf32>")
