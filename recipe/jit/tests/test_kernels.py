"""Kernels of bytes are exact, and the op that follows a kernel is computed inside it, on every family of processors."""

import numpy as np
import pytest
from kit import check, function, same, sample, seeds, slow, type_of, windows
from mlir import jit
from mlir.jit import targets


@pytest.fixture(params=[name if n in (0, 3) else slow(name) for n, name in enumerate(targets.FAMILIES)])
def family(request, monkeypatch):
    family = targets.FAMILIES[request.param]
    if not set(family.needs) <= targets.host_features():
        pytest.skip(f"this processor lacks {family.name}")
    monkeypatch.setattr(targets, "host_family", lambda: family)


def extremes(random, signed, *shape):
    """Half are the least or the greatest byte, where an instruction that saturates would be wrong."""
    low = -128 * signed
    values = np.where(random.random(shape) < 0.5, random.choice([0, 255], shape), random.integers(0, 256, shape))
    return (values + low).astype(np.int8), values + low


def literal(array):
    return f'arith.constant dense<"0x{array.tobytes().hex()}"> : {type_of(array)}'


def generic(loops, reduced, maps, operands, result, body):
    maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({each})>" for each in maps)
    kinds = ", ".join('"reduction"' if loop in reduced else '"parallel"' for loop in loops)
    values, types = (", ".join(each) for each in zip(*operands, strict=True))
    return f"""linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
      ins({values} : {types}) outs({result[0]} : {result[1]}) {{ {body} }} -> {result[1]}"""


# The loops, the sums, and the indices of both operands and the result.
FORMS = [
    ("mnk", "k", "m, k", "k, n", "m, n"),
    ("mnk", "k", "k, m", "n, k", "m, n"),
    ("bmnk", "k", "b, m, k", "b, k, n", "b, m, n"),
    ("hwnyxk", "yxk", "h * 2 + y, w + x * 2, k", "n, y, x, k", "h, w, n"),
    ("hwnyx", "yx", "h + y, w * 2 + x, n", "y, x, n", "h, w, n"),
    ("hwnyx", "yx", "h + y, w + x", "y, x, n", "h, w, n"),
    ("gwnxk", "xk", "g, k, w + x", "g, n, k, x", "g, n, w"),
]


@pytest.mark.parametrize("seed", seeds(2, 28))
def test_bytes_with_zero_points(seed, family):
    random = np.random.default_rng(seed)
    loops, reduced, *maps = FORMS[seed * 4 % len(FORMS)]
    limits = {"m": 30, "n": 80, "k": 70, "h": 8, "w": 20}
    sizes = {loop: int(random.integers(1, limits.get(loop, 3) + 1)) for loop in loops}
    grid = dict(zip(loops, np.indices(sizes.values(), sparse=True), strict=True))
    at = [eval(f"({each},)", dict(grid)) for each in maps]
    signs, zeros = random.random(2) < 0.5, [int(random.choice([0, 0, -128, 128, 7, 300])) for _ in range(2)]
    (a, wide_a), (b, wide_b) = (extremes(random, signs[n], *(axis.max() + 1 for axis in at[n])) for n in range(2))
    start = sample("i32", *(axis.max() + 1 for axis in at[2]))
    terms = (wide_a[at[0]] - zeros[0]) * (wide_b[at[1]] - zeros[1])
    expected = start + np.einsum(f"{loops}->{maps[2].replace(', ', '')}", terms).astype(np.int32)

    is_constant, share = random.random() < 0.6, random.choice([0, 0, 0.5])
    types = [type_of(x, np.flatnonzero(random.random(x.ndim) < share)) for x in (a, b, start)]
    extend = ["arith.extsi" if signed else "arith.extui" for signed in signs]
    inner = f"""^bb0(%x: i8, %y: i8, %p: i32, %q: i32, %sum: i32):
      %wide_x = {extend[0]} %x : i8 to i32
      %wide_y = {extend[1]} %y : i8 to i32
      %u = arith.subi %wide_x, %p : i32
      %v = arith.subi %wide_y, %q : i32
      %product = arith.muli %u, %v : i32
      %next = arith.addi %sum, %product : i32
      linalg.yield %next : i32"""
    points = [(random.choice([name, f"%zero{n}"]), "i32") for n, name in enumerate(("%d", "%e"))]
    operands = [("%a", "!a"), ("%weights", type_of(b)) if is_constant else ("%b", "!b"), *points]
    body = f"""%weights = {literal(b)}
      %zero0 = arith.constant {zeros[0]} : i32
      %zero1 = arith.constant {zeros[1]} : i32
      %r = {generic(loops, reduced, [*maps[:2], "", "", maps[2]], operands, ("%c", "!c"), inner)}"""
    f = function(body, [*types, "i32", "i32"], ["!c"], threads=1 + seed % 2)
    same(f(a, b, start, *zeros), expected)


@pytest.mark.parametrize("zero", [-128, slow(5)])
@pytest.mark.parametrize("name", ["conv2d", "depthwise_conv2d"])
def test_a_quantized_convolution_pads_with_its_zero_point_and_keeps_bytes(name, zero):
    random, is_full = np.random.default_rng(0), name == "conv2d"
    (x, wide_x), (w, wide_w) = extremes(random, True, 1, 9, 9, 18), extremes(random, True, 18, 3, 3, 18)
    patches = windows(np.pad(wide_x - zero, ((0, 0), (1, 1), (1, 1), (0, 0))), (3, 3), (1, 1))
    expected = np.einsum(f"nhwcyx,fyxc->nhw{'f' if is_full else 'c'}", patches, wide_w if is_full else wide_w[:1])
    w = w if is_full else w[0, ..., None]
    program = jit.compile(f"""!r = tensor<1x9x9x18xi32>  !z = tensor<1xi8>
      func.func @f(%x: {type_of(x)}) -> !r {{
        %w = {literal(w)}
        %bias = arith.constant dense<0> : tensor<18xi32>
        %p = arith.constant dense<{zero}> : !z
        %q = arith.constant dense<0> : !z
        %r = tosa.{name} %x, %w, %bias, %p, %q {{acc_type = i32, pad = array<i64: 1, 1, 1, 1>,
          stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}}
          : ({type_of(x)}, {type_of(w)}, tensor<18xi32>, !z, !z) -> !r
        return %r : !r }}""")
    same(program.f(x), expected.astype(np.int32))
    assert program.f._profiler._store.memory.nbytes < 3 * w.nbytes + 1024


# How the product [2, 6, n] is regrouped, the consumer's loops, and its indices of that, of a mask and of the result.
FOLLOWERS = [
    (None, "abc", "a, b, c", "c", "a, b, c"),
    (None, "abc", "a, b, c", "a, b", "c, a, b"),
    (None, "cab", "a, b, c", "c, b", "a, b, c"),
    ("collapse_shape %p [[0, 1], [2]] : !p into tensor<12xNxf32>", "ac", "a, c", "a, c", "a, c"),
    ("collapse_shape %p [[0], [1, 2]] : !p into tensor<2xWxf32>", "ac", "a, c", "c", "a, c"),
    ("expand_shape %p [[0], [1], [2, 3]] output_shape [2, 6, 2, H] : !p into tensor<2x6x2xHxf32>",
     "abcd", "a, b, c, d", "c, d", "a, c, b, d"),
    ("expand_shape %p [[0], [1, 2], [3]] output_shape [2, 2, 3, N] : !p into tensor<2x2x3xNxf32>",
     "abcd", "a, b, c, d", "c", "c, a, b, d"),
]  # fmt: skip


@pytest.mark.parametrize("seed", seeds(2, 28))
def test_the_op_after_a_kernel(seed, family):
    random = np.random.default_rng(seed)
    reshape, loops, *maps = FOLLOWERS[(seed * 4 + 1) % len(FOLLOWERS)]
    n, k, is_heavy = int(random.choice([6, 32, 70, 128])), int(random.choice([3, 64, 2500])), random.random() < 0.5
    a, b = sample("f32", 2, 6, k) / k**0.5, sample("f32", 2, k, n)
    product, regroup, value = a.astype(float) @ b, "", ("%p", "!p")
    if reshape:
        reshape = reshape.replace("N", str(n)).replace("H", str(n // 2)).replace("W", str(6 * n))
        regroup, value = f"%q = tensor.{reshape}", ("%q", reshape.rpartition(" ")[2])
        product = product.reshape([int(size) for size in value[1][7:].split("x")[:-1]])
    read, other, written = (each.replace(", ", "") for each in maps)
    sizes = dict(zip(read, product.shape, strict=True))
    mask, start = sample("i1", *map(sizes.get, other)), sample("f32", *map(sizes.get, written))
    chosen = np.einsum(f"{read},{other}->{written}", np.tanh(product) if is_heavy else -product, mask)
    inner = f"""^bb0(%x: f32, %keep: i1, %old: f32):
      %zero = arith.constant 0.0 : f32
      %y = {"math.tanh" if is_heavy else "arith.negf"} %x : f32
      %z = arith.select %keep, %y, %zero : f32
      %scaled = arith.mulf %z, %e : f32
      %new = arith.addf %scaled, %old : f32
      linalg.yield %new : f32"""
    body = f"""%zeros = arith.constant dense<0.0> : !p
      %p = linalg.batch_matmul ins(%a, %b : !a, !b) outs(%zeros : !p) -> !p
      {regroup}
      %r = {generic(loops, "", maps, [value, ("%c", "!c")], ("%d", "!d"), inner)}"""
    types = [*map(type_of, (a, b, mask, start)), "f32"]
    f = function(body, types, ["!d"], f"!p = tensor<2x6x{n}xf32>", threads=1 + seed % 2)
    same(f(a, b, mask, start, 3), (3 * chosen + start).astype(np.float32))


def test_bias_and_activation_need_no_pass_of_their_own():
    program = jit.compile("""!a = tensor<?x40xf32>
      func.func @f(%a: !a, %b: tensor<40x40xf32>, %bias: tensor<40xf32>) -> !a {
        %start = linalg.broadcast ins(%bias : tensor<40xf32>) outs(%a : !a) dimensions = [0]
        %sums = linalg.matmul ins(%a, %b : !a, tensor<40x40xf32>) outs(%start : !a) -> !a
        %r = math.tanh %sums : !a
        return %r : !a }""")
    a, b, bias = sample("f32", 29, 40), sample("f32", 40, 40), sample("f32", 40)
    same(program.f(a, b, bias), np.tanh(a @ b + bias))
    (step,) = (step for step in program.steps if "vectorise the kernels" in step.title)
    tanhs = [line for line in step.ir.splitlines() if "math.tanh" in line]
    assert tanhs
    assert all("vector<" in line for line in tanhs)


@pytest.mark.parametrize(("narrow", "wide"), [("i16", "i32"), slow("i8", "f32"), slow("f32", "f64")])
def test_a_matmul_of_mixed_types(narrow, wide):
    a, b, c = sample(narrow, 9, 33), sample(wide, 33, 21), sample(wide, 9, 21)
    source = f"""func.func @f(%a: {type_of(a)}, %b: {type_of(b)}, %c: {type_of(c)}) -> {type_of(c)} {{
      %r = linalg.matmul ins(%a, %b : {type_of(a)}, {type_of(b)}) outs(%c : {type_of(c)}) -> {type_of(c)}
      return %r : {type_of(c)} }}"""
    program = jit.compile(source)
    same(program.f(a, b, c), a.astype(c.dtype) @ b + c)
    assert "jit.contract" in program.lowered


@pytest.mark.parametrize("k", [slow(1), 96, slow(97), slow(5000)])
def test_one_row_times_a_constant(k, family):
    x, w = sample("f32", k), sample("f32", 70, k)
    body = f"""%w = {literal(w)}
      %r = linalg.matvec ins(%w, %a : {type_of(w)}, !a) outs(%b : !b) -> !b"""
    same(function(body, [type_of(x), "tensor<70xf32>"], ["!b"])(x, np.ones(70, np.float32)), w @ x + 1)


def test_strided_operands():
    a, b, c = sample("f32", 40, 30)[::2, ::3], sample("f32", 64, 20).T[::2], sample("f32", 128, 20).T[:, ::2]
    expected, type = a @ b + c, "memref<{}x{}xf32, strided<[?, ?], offset: ?>>"
    function("linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c)", [type.format(*x.shape) for x in (a, b, c)])(a, b, c)
    same(c, expected)


def test_sums_of_constants_that_start_from_one_tensor_stay_apart():
    weights = [sample("f32", 40, 8, seed=seed) for seed in range(3)]
    sums = (
        f"""%w{n} = {literal(w)}
        %sum{n} = linalg.reduce {{arith.addf}} ins(%w{n} : {type_of(w)}) outs(%zeros : !a) dimensions = [0]
        %{"rst"[n]} = arith.mulf %sum{n}, %a : !a"""
        for n, w in enumerate(weights)
    )
    body = f"""%zero = arith.constant 0.0 : f32
      %empty = tensor.empty() : !a
      %zeros = linalg.fill ins(%zero : f32) outs(%empty : !a) -> !a
      {" ".join(sums)}"""
    x = sample("f32", 8)
    check(body, [x], *(w.sum(0) * x for w in weights))


@pytest.mark.parametrize("start", [0, slow((1 << 32) + 5)])
def test_a_sum_in_i64_that_is_truncated_gets_a_kernel(start):
    a, b = sample("i32", 9, 30) << 20, sample("i32", 30, 20) << 8
    program = jit.compile(f"""!wide = tensor<9x20xi64>  !r = tensor<9x20xi32>
      func.func @f(%a: {type_of(a)}, %b: {type_of(b)}) -> !r {{
        %start = arith.constant dense<{start}> : !wide
        %sums = linalg.matmul ins(%a, %b : {type_of(a)}, {type_of(b)}) outs(%start : !wide) -> !wide
        %r = arith.trunci %sums : !wide to !r
        return %r : !r }}""")
    same(program.f(a, b), (a.astype(np.int64) @ b + start).astype(np.int32))
    assert "jit.contract" in program.lowered


@pytest.mark.parametrize("turns", [5, slow(4)])
def test_a_recurrent_layer(turns):
    """It runs backwards. With as many turns as steps, the products with the inputs are made before the loop."""
    x, w, u = sample("f32", 5, 2, 12), sample("f32", 20, 12) / 4, sample("f32", 20, 20) / 4
    program = jit.compile(f"""!h = tensor<2x20xf32>
      func.func @f(%x: {type_of(x)}) -> !h {{
        %w = {literal(w)}
        %u = {literal(u)}
        %zeros = arith.constant dense<0.0> : !h
        %zero = arith.constant 0 : index
        %one = arith.constant 1 : index
        %last = arith.constant 4 : index
        %turns = arith.constant {turns} : index
        %r = scf.for %turn = %zero to %turns step %one iter_args(%h = %zeros) -> !h {{
          %at = arith.subi %last, %turn : index
          %step = tensor.extract_slice %x[%at, 0, 0] [1, 2, 12] [1, 1, 1] : {type_of(x)} to tensor<2x12xf32>
          %empty = tensor.empty() : tensor<12x20xf32>
          %t = linalg.transpose ins(%w : {type_of(w)}) outs(%empty : tensor<12x20xf32>) permutation = [1, 0]
          %a = linalg.matmul ins(%step, %t : tensor<2x12xf32>, tensor<12x20xf32>) outs(%zeros : !h) -> !h
          %b = linalg.matmul ins(%h, %u : !h, {type_of(u)}) outs(%a : !h) -> !h
          %next = math.tanh %b : !h
          scf.yield %next : !h
        }}
        return %r : !h }}""")
    h = np.zeros((2, 20), np.float32)
    for step in x[::-1][:turns]:
        h = np.tanh(step @ w.T + h @ u)
    same(program.f(x), h)
    (step,) = (step for step in program.steps if "before their loop" in step.title)
    assert ("tensor<5x2x20xf32>" in step.ir) == (turns == 5)


@pytest.mark.parametrize("seed", seeds(1, 20))
def test_a_convolution_of_an_image_with_zeros_between_its_pixels(seed):
    random = np.random.default_rng(seed)
    strides, offsets, taps, spare = (random.integers(*limits, 2) for limits in ((1, 4), (0, 4), (1, 6), (0, 3)))
    strides[seed % 2] = max(2, strides[seed % 2])
    x, w = sample("f32", 2, 5, 6, 7), sample("f32", 18, 5, *taps)
    stuffed = np.zeros((2, 5, *(offsets + (np.array([6, 7]) - 1) * strides + 1 + spare)), np.float32)
    stuffed[:, :, offsets[0] :: strides[0], offsets[1] :: strides[1]][:, :, :6, :7] = x
    sums = np.einsum("nhwcyx,fcyx->nfhw", windows(stuffed.transpose(0, 2, 3, 1), taps, (1, 1)), w)
    start = sample("f32", *sums.shape)
    program = jit.compile(f"""!r = {type_of(start)}  !wide = {type_of(stuffed)}
      func.func @f(%x: {type_of(x)}, %start: !r) -> !r {{
        %w = {literal(w)}
        %zeros = arith.constant dense<0.0> : !wide
        %wide = tensor.insert_slice %x into %zeros{[0, 0, *offsets.tolist()]} [2, 5, 6, 7] {[1, 1, *strides.tolist()]}
          : {type_of(x)} into !wide
        %r = linalg.conv_2d_nchw_fchw ins(%wide, %w : !wide, {type_of(w)}) outs(%start : !r) -> !r
        return %r : !r }}""")
    same(program.f(x, start), sums + start)
    (step,) = (step for step in program.steps if "Join each kernel" in step.title)
    assert type_of(stuffed) not in step.ir


@pytest.mark.parametrize(("along", "lifts"), [("f", True), slow("c", False)])
@pytest.mark.parametrize("signed", [True, slow(False)])
def test_a_convolution_of_dequantized_tensors(signed, along, lifts):
    """Scales that vary along the sum cannot be taken out of it."""
    random = np.random.default_rng(0)
    (x, wide_x), (w, wide_w) = extremes(random, signed, 1, 7, 7, 18), extremes(random, True, 18, 3, 3, 18)
    scales, start = abs(sample("f32", 18)), sample("f32", 1, 7, 7, 18)

    def dequantize(name, source, extend, zero, scale, at):
        inner = f"""^bb0(%byte: i8, %scale: f32, %old: f32):
          %wide = arith.{extend} %byte : i8 to i16
          %zero = arith.constant {zero} : i16
          %centred = arith.subi %wide, %zero : i16
          %float = arith.sitofp %centred : i16 to f32
          %scaled = arith.mulf %float, %scale : f32
          linalg.yield %scaled : f32"""
        maps, result = ["f, y, x, c", at, "f, y, x, c"], (f"%empty_{name}", f"!{name}")
        op = generic("fyxc", "", maps, [source, scale], result, inner)
        return f"{result[0]} = tensor.empty() : !{name} %{name} = {op}"

    program = jit.compile(f"""!image = {type_of(start)}  !filters = tensor<18x3x3x18xf32>  !p = tensor<1x9x9x18xf32>
      func.func @f(%x: {type_of(x)}, %s: f32, %start: !image) -> !image {{
        %w = {literal(w)}
        %scales = {literal(scales)}
        %nothing = arith.constant 0.0 : f32
        {dequantize("image", ("%x", type_of(x)), "extsi" if signed else "extui", 9, ("%s", "f32"), "")}
        {dequantize("filters", ("%w", type_of(w)), "extsi", -3, ("%scales", type_of(scales)), along)}
        %p = tensor.pad %image low[0, 1, 1, 0] high[0, 1, 1, 0] {{
          ^bb0(%i: index, %j: index, %k: index, %l: index): tensor.yield %nothing : f32 }} : !image to !p
        %r = linalg.conv_2d_nhwc_fhwc ins(%p, %filters : !p, !filters) outs(%start : !image) -> !image
        return %r : !image }}""")
    patches = windows(np.pad((wide_x - 9) / 4096, ((0, 0), (1, 1), (1, 1), (0, 0))), (3, 3), (1, 1))
    expected = np.einsum(f"nhwcyx,fyxc,{along}->nhwf", patches, wide_w + 3, scales) + start
    same(program.f(x, 1 / 4096, start), expected.astype(np.float32))
    assert (program.f._profiler._store.memory.nbytes < 4 * w.nbytes) == lifts
