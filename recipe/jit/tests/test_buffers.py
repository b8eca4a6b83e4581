"""Buffers are freed once, and soon. Views and constants of any size come back as arrays that the caller owns."""

import ctypes
import platform

import numpy as np
import pytest
import scipy.special
from kit import function, same, sample, slow, type_of
from mlir import jit

TURNS, BYTES = 300, 4 * 64 * 64
PRELUDE = """!m = memref<64x64xf32>
!t = tensor<64x64xf32>
!usage = !llvm.struct<(i64, i64, i64, i64, i64, i64, i64, i64, i64, i64)>
llvm.func @mallinfo2(!llvm.ptr {llvm.sret = !usage})
func.func private @in_use() -> i64 {
  %one = llvm.mlir.constant(1) : i64
  %usage = llvm.alloca %one x !usage : (i64) -> !llvm.ptr
  llvm.call @mallinfo2(%usage) : (!llvm.ptr) -> ()
  %at = llvm.getelementptr %usage[0, 7] : (!llvm.ptr) -> !llvm.ptr, !usage
  %bytes = llvm.load %at : !llvm.ptr -> i64
  return %bytes : i64
}
func.func private @next(%x: !t, %step: !t) -> !t attributes {no_inline} {
  %y = linalg.matmul ins(%x, %step : !t, !t) outs(%step : !t) -> !t
  return %y : !t
}
func.func private @itself(%m: !m) -> !m attributes {no_inline} { return %m : !m }
func.func private @discard(%m: !m) attributes {no_inline} {
  memref.dealloc %m : !m
  return
}"""
STEP = "linalg.matmul ins(%x, %a : !t, !t) outs(%a : !t) -> !t"
CARRIED = f"""%r = scf.for %i = %zero to %b step %one iter_args(%x = %a) -> !t {{
  %y = {STEP}
  scf.yield %y : !t
}}"""
IN_PLACE = """%state = memref.alloc() : !m
  bufferization.materialize_in_destination %a in writable %state : (!t, !m) -> ()
  %step = bufferization.to_buffer %a read_only : !t to !m
  scf.for %i = %zero to %b step %one {{
    %old = memref.alloc() : !m
    memref.copy %state, %old : !m to !m
    memref.copy %step, %state : !m to !m
    {}
  }}
  %r = bufferization.to_tensor %state restrict : !m to !t"""
UPDATE = "linalg.matmul ins(%old, %step : !m, !m) outs(%state : !m)"
OWN = """%own = memref.alloc() : !m
  %same = func.call @itself(%own) : (!m) -> !m
  func.call @discard(%same) : (!m) -> ()
"""
TASK = f"%token = async.execute {{ {UPDATE}\n async.yield }}\n"

# Each starts from %a, and takes x to x @ a + a, %b times.
LOOPS = {
    "carried": CARRIED,
    "called": CARRIED.replace(STEP, "func.call @next(%x, %a) : (!t, !t) -> !t"),
    "beside a dealloc": OWN + CARRIED,
    "beside a task": "%token = async.execute { async.yield }\n async.await %token : !async.token\n" + CARRIED,
    "in a task": f"""%out = memref.alloc() : !m
      %token = async.execute {{
        {CARRIED.replace("%r =", "%last =")}
        bufferization.materialize_in_destination %last in writable %out : (!t, !m) -> ()
        async.yield
      }}
      async.await %token : !async.token
      %r = bufferization.to_tensor %out restrict : !m to !t""",
    "branches": f"""cf.br ^loop(%a, %one : !t, index)
      ^loop(%x: !t, %n: index):
        %r = {STEP}
        %next = arith.addi %n, %one : index
        %again = arith.cmpi ult, %n, %b : index
        cf.cond_br %again, ^loop(%r, %next : !t, index), ^done
      ^done:""",
    "branches that test first": f"""cf.br ^test(%a, %zero : !t, index)
      ^test(%x: !t, %n: index):
        %again = arith.cmpi ult, %n, %b : index
        cf.cond_br %again, ^turn, ^done(%x : !t)
      ^turn:
        %y = {STEP}
        %next = arith.addi %n, %one : index
        cf.br ^test(%y, %next : !t, index)
      ^done(%r: !t):""",
    "never freed": IN_PLACE.format(UPDATE),
    "freed": IN_PLACE.format(f"{UPDATE}\n memref.dealloc %old : !m"),
    "freed by a callee": IN_PLACE.format(f"{UPDATE}\n func.call @discard(%old) : (!m) -> ()"),
    "awaited": IN_PLACE.format(TASK + "async.await %token : !async.token"),
    "awaited in a group": IN_PLACE.format(
        f"""%group = async.create_group %one : !async.group
        {TASK} %rank = async.add_to_group %token, %group : !async.token
        async.await_all %group"""
    ),
    "reallocated": IN_PLACE.format(
        f"""{UPDATE}
        %small = memref.alloc() : memref<2048xf32>
        %large = memref.realloc %small : memref<2048xf32> to memref<4096xf32>
        %same = memref.realloc %large : memref<4096xf32> to memref<4000xf32>
        memref.dealloc %same : memref<4000xf32>"""
    ),
}
QUICK = ("beside a dealloc", "branches that test first", "freed", "awaited")


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not hasattr(ctypes.CDLL(None), "mallinfo2"), reason="needs glibc 2.33 on x86-64"
)
@pytest.mark.parametrize("case", [case if case in QUICK else slow(case) for case in LOOPS])
def test_a_loop_does_not_keep_its_temporaries(case):
    body = f"""%zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %before = func.call @in_use() : () -> i64
      {LOOPS[case]}
      %after = func.call @in_use() : () -> i64
      %s = arith.subi %after, %before : i64"""
    a = x = np.roll(np.eye(64, dtype=np.float32), 1, 0)
    result, grown = function(body, [type_of(a), "index"], [type_of(a), "i64"], PRELUDE)(a, TURNS)
    for _ in range(TURNS):
        x = x @ a + a
    same(result, x)
    assert grown < 20 * BYTES


def test_a_buffer_lives_while_another_points_to_it():
    body = """%box = memref.alloc() : memref<!a>
      %copy = memref.alloc() : !a
      memref.copy %a, %copy : !a to !a
      memref.store %copy, %box[] : memref<!a>
      linalg.add ins(%a, %a : !a, !a) outs(%a : !a)
      %r = memref.load %box[] : memref<!a>"""
    x = sample("f32", 100)
    same(function(body, [type_of(x, kind="memref")], [type_of(x, kind="memref")])(x.copy()), x)


def test_a_memref_that_a_callee_returns_is_not_a_copy():
    source = """!m = memref<?xi32>
    func.func @larger(%a: !m, %n: index) -> !m attributes {no_inline} {
      %zero = arith.constant 0 : index
      %size = memref.dim %a, %zero : !m
      %fits = arith.cmpi uge, %size, %n : index
      %r = scf.if %fits -> !m { scf.yield %a : !m } else {
        %new = memref.alloc(%n) : !m
        scf.yield %new : !m
      }
      return %r : !m
    }
    func.func @f(%a: !m, %n: index, %x: i32) -> !m {
      %r = call @larger(%a, %n) : (!m, index) -> !m
      linalg.fill ins(%x : i32) outs(%r : !m)
      return %r : !m
    }"""
    f, a = jit.compile(source).f, np.zeros(2, np.int32)
    assert (f(a, 3, 5).tolist(), a.tolist()) == ([5, 5, 5], [0, 0])
    assert (f(a, 2, 7).tolist(), a.tolist()) == ([7, 7], [7, 7])


def test_a_function_may_return_any_view():
    types = [
        "memref<2x3xf32, strided<[12, 2], offset: 7>>",
        "memref<6x4xf32, strided<[1, 6]>>",
        "memref<4xf32, strided<[6], offset: ?>>",
        "memref<2xf32, strided<[-1], offset: 1>>",
    ]
    top = "memref.global @table : memref<2xf32> = dense<[1.0, 2.0]>"
    body = """%r = memref.subview %a[1, 1] [2, 3] [2, 2] : !a to !r
      %own = memref.alloc() : !a
      memref.copy %a, %own : !a to !a
      %s = memref.transpose %own (i, j) -> (j, i) : !a to !s
      %t = memref.subview %own[0, %b] [4, 1] [1, 1] : !a to !t
      %table = memref.get_global @table : memref<2xf32>
      %u = memref.subview %table[1] [2] [-1] : memref<2xf32> to !u"""
    f, x = function(body, ["memref<4x6xf32>", "index"], types, top), sample("f32", 4, 6)
    for _ in range(2):
        for result, expected in zip(f(x, 2), (x[1::2, 1::2], x.T, x[:, 2], np.float32([2, 1])), strict=True):
            same(result, expected)
            result[...] = 0
    same(x, sample("f32", 4, 6))


def test_reshapes_of_strided_memrefs():
    anywhere = "strided<[?, ?, ?], offset: ?>"
    types = ["memref<?x?xf32, strided<[?, ?], offset: ?>>", f"memref<?x?x?xf32, {anywhere}>"]
    body = """%r = memref.collapse_shape %a [[0], [1, 2]] : !a into !r
      %s = memref.expand_shape %r [[0, 1], [2]] output_shape [%b, %c, %d] : !r into !s"""
    f, x = function(body, [types[1], "index", "index", "index"], types), sample("f32", 6, 4, 5)
    for view in (x, x[:, :, 2:3], x[:, 1:2, ::2], x[::-1, 1:3], x[:, :, 1::5].transpose(0, 2, 1)):
        flat, split = f(view, 2, 3, view[0].size)
        same(flat, view.reshape(6, -1))
        same(split, view.reshape(2, 3, -1))


@pytest.mark.parametrize("threads", [1, slow(2)])
def test_attention_with_a_dynamic_batch_and_length(threads):
    top = """!rows = tensor<?x8xf32>
      !heads = tensor<?x?x2x4xf32>
      !scores = tensor<?x2x?x?xf32>
      #q = affine_map<(b, h, i, j, d) -> (b, i, h, d)>
      #k = affine_map<(b, h, i, j, d) -> (b, j, h, d)>
      #s = affine_map<(b, h, i, j, d) -> (b, h, i, j)>"""
    body = """%zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %nought = arith.constant 0.0 : f32
      %batch = tensor.dim %a, %zero : !a
      %length = tensor.dim %a, %one : !a
      %rows = tensor.collapse_shape %a [[0, 1], [2]] : !a into !rows
      %projected = linalg.matmul ins(%rows, %b : !rows, !b) outs(%rows : !rows) -> !rows
      %bounded = math.tanh %projected : !rows
      %q = tensor.expand_shape %bounded [[0, 1], [2, 3]] output_shape [%batch, %length, 2, 4] : !rows into !heads
      %k = tensor.expand_shape %a [[0], [1], [2, 3]] output_shape [%batch, %length, 2, 4] : !a into !heads
      %zeros = tensor.splat %nought[%batch, %length, %length] : !scores
      %scores = linalg.contract indexing_maps = [#q, #k, #s]
        ins(%q, %k : !heads, !heads) outs(%zeros : !scores) -> !scores
      %weights = linalg.softmax dimension(3) ins(%scores : !scores) outs(%zeros : !scores) -> !scores
      %mixed = linalg.contract indexing_maps = [#s, #k, #q]
        ins(%weights, %k : !scores, !heads) outs(%q : !heads) -> !heads
      %flat = tensor.collapse_shape %mixed [[0, 1], [2, 3]] : !heads into !rows
      %sum = arith.addf %flat, %rows : !rows
      %r = tensor.expand_shape %sum [[0, 1], [2]] output_shape [%batch, %length, 8] : !rows into !a"""
    f, w = function(body, ["tensor<?x?x8xf32>", "tensor<8x8xf32>"], ["!a"], top, threads=threads), sample("f32", 8, 8)
    for batch, length in ((2, 3), (1, 1), (3, 1), (1, 19), (0, 2)):
        x = sample("f32", batch, length, 8)
        q, k = (each.reshape(batch, length, 2, 4) for each in (np.tanh(x @ w + x), x))
        weights = scipy.special.softmax(np.einsum("bihd,bjhd->bhij", q, k), 3)
        same(f(x, w), (np.einsum("bhij,bjhd->bihd", weights, k) + q).reshape(x.shape) + x)


def test_a_large_splat_is_not_stored():
    splats = {"f32": "0.5", "ui8": "200", "complex<f32>": "(1.0, 2.0)"}
    types = [f"tensor<300x300x{element}>" for element in splats]
    lines = (f"%v{n} = arith.constant dense<{x}> : {types[n]}" for n, x in enumerate(splats.values()))
    program = jit.compile(f"""func.func @f() -> ({", ".join(types)}) {{ {" ".join(lines)}
      return %v0, %v1, %v2 : {", ".join(types)} }}""")
    assert "300x300" not in str(program.lowered)
    for result, value in zip(program.f(), (np.float32(0.5), np.uint8(200), np.complex64(1 + 2j)), strict=True):
        same(result, np.full((300, 300), value))


@pytest.mark.parametrize("rows", [40, slow(2000)])
@pytest.mark.parametrize("width", ["5", slow("?")])
def test_a_long_concatenation(rows, width):
    body = "%row0 = arith.addi %a, %a : !a\n" + "".join(
        f"%row{n + 1} = arith.addi %row{n}, %a : !a\n" for n in range(rows)
    )
    body += (
        f"%r = tensor.concat dim(0) {', '.join(f'%row{n}' for n in range(rows))} : ({', '.join(['!a'] * rows)}) -> !r"
    )
    x = sample("i32", 1, 5)
    f = function(body, [f"tensor<1x{width}xi32>"], [f"tensor<{rows}x{width}xi32>"])
    same(f(x), x * np.arange(2, rows + 2, dtype=np.int32)[:, None])


def test_a_long_run_of_updates_leaves_what_it_started_from():
    """The insertions overlap, and the first tensor is used again."""
    insertion = "%v{1} = tensor.insert_slice %b into %v{0}[{0}] [2] [1] : !b into !a\n"
    body = "%v0 = arith.addi %a, %a : !a\n" + "".join(insertion.format(n, n + 1) for n in range(40))
    x, part = sample("i32", 50), np.int32([1, 2])
    f = function(body + "%r = arith.subi %v40, %v0 : !a", ["tensor<?xi32>", type_of(part)], ["!a"])
    same(f(x, part), np.concatenate([np.int32([1] * 40 + [2]), 2 * x[41:]]) - 2 * x)


def test_a_vector_that_only_seems_to_cover_a_tensor():
    body = """%zero = arith.constant 0 : index  %v = arith.constant dense<7> : vector<2x3xi32>
      %mask = vector.create_mask %b, %b : vector<2x3xi1>
      %r = vector.transfer_write %v, %a[%zero, %zero], %mask : vector<2x3xi32>, !a
      %s = vector.transfer_write %v, %a[%zero, %zero] {permutation_map = affine_map<(i, j) -> (j, i)>}
        : vector<2x3xi32>, !a"""
    f = function(body, ["tensor<2x3xi32>", "index"], ["tensor<2x3xi32>"] * 2)
    masked, turned = f(np.int32([[1, 2, 3], [4, 5, 6]]), 1)
    assert (masked.tolist(), turned.tolist()) == ([[7, 2, 3], [4, 5, 6]], [[7, 7, 3], [7, 7, 6]])
