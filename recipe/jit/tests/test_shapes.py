"""The schedule gives NumPy's answer at any size, static or dynamic, on any vectors and threads."""

import numpy as np
import pytest
from kit import check, function, same, sample, seeds, slow, type_of, windows
from mlir import distribution, jit
from mlir.jit import targets
from mlir.jit.schedule import threads
from spelling import MAJOR

FAMILIES = [family for family in targets.FAMILIES.values() if set(family.needs) <= targets.host_features()]


class Trial:
    """One seed's choices."""

    def __init__(self, seed, random):
        self.seed, self.random, self.threads = seed, random, 1 + seed % 3
        self.element = self.choose("f32", "f32", "f32", "f64", "i32", "i64")

    def choose(self, *options):
        return options[self.random.integers(len(options))]

    def sizes(self, *limits):
        """Half are small, where the special cases are."""
        return [int(self.random.integers(self.choose(min(4, limit), limit))) + 1 for limit in limits]

    def run(self, op, inputs, start, expected, constant=False, shares=(0, 0, 0.5, 1)):
        """Applies a linalg op. A share of the axes is dynamic, and the last input may be a constant."""
        share, kind = self.choose(*shares), self.choose("tensor", "tensor", "memref")
        arrays = [*inputs, start]
        types = [type_of(x, np.flatnonzero(self.random.random(x.ndim) < share), kind) for x in arrays]
        names, out = "abc"[: len(inputs)], "abc"[len(inputs)]
        values, kinds, body = [f"%{name}" for name in names], [f"!{name}" for name in names], ""
        if kind == "tensor" and constant and self.choose(True, False):
            values[-1], kinds[-1] = "%weights", type_of(inputs[-1])
            body = f'%weights = arith.constant dense<"0x{inputs[-1].tobytes().hex()}"> : {kinds[-1]}\n'
        operands = f"ins({', '.join(values)} : {', '.join(kinds)}) outs(%{out} : !{out})"
        text = op.replace("OPERANDS", operands).replace("RESULT", "-> !r" * (kind == "tensor"))
        print(body[:80], text, types, f"threads={self.threads}")
        if kind == "tensor":
            same(function(f"{body}%r = {text}", types, types[-1:], threads=self.threads)(*arrays), expected)
        else:
            function(text, types, threads=self.threads)(*arrays)
            same(start, expected)


@pytest.fixture
def trial(request, seed, monkeypatch):
    random = np.random.default_rng([seed, *request.function.__name__.encode()])
    monkeypatch.setattr(targets, "host_family", lambda: FAMILIES[seed % len(FAMILIES)])
    if seed % 3 == 2:
        libraries = [path for path in distribution.runtime_libs() if "libomp" not in path]
        monkeypatch.setattr(threads, "runtime_libs", lambda: libraries)
    return Trial(seed, random)


PRODUCTS = {
    "matmul": "mk,kn->mn",
    "matmul_transpose_a": "km,kn->mn",
    "matmul_transpose_b": "mk,nk->mn",
    "batch_matmul": "bmk,bkn->bmn",
    "batch_matmul_transpose_b": "bmk,bnk->bmn",
    "batch_reduce_matmul": "bmk,bkn->mn",
    "matvec": "mk,k->m",
    "vecmat": "k,kn->n",
    "dot": "k,k->",
}


@pytest.mark.parametrize("seed", seeds(4, 60))
def test_matmul(trial):
    name = trial.choose("matmul", "matmul", *PRODUCTS)
    sizes = dict(zip("bmnk", trial.sizes(4, 150, 150, 150), strict=True))
    operands = PRODUCTS[name].replace("->", ",").split(",")
    a, b, c = (sample(trial.element, *map(sizes.get, axes), seed=n) for n, axes in enumerate(operands))
    expected = np.asarray(np.einsum(PRODUCTS[name], a, b) + c)
    if MAJOR >= 22 and "_transpose" in name:  # those ops have given way to maps
        loops = ", ".join("bmnk" if "batch" in name else "mnk")
        maps = (f"affine_map<({loops}) -> ({', '.join(axes)})>" for axes in operands)
        name = f"{name.partition('_transpose')[0]} indexing_maps = [{', '.join(maps)}]"
    trial.run(f"linalg.{name} OPERANDS RESULT", [a, b], c, expected, constant=True)


@pytest.mark.parametrize("seed", seeds(1, 30))
def test_any_contraction(trial):
    sizes = dict(zip("bmpnqkl", trial.sizes(3, 20, 4, 40, 4, 20, 4), strict=True))
    loops = [loop for loop in sizes if loop in "mnk" or trial.choose(True, False)]
    axes = ["".join(trial.random.permutation([n for n in loops if n in own])) for own in ("bmpkl", "bnqkl", "bmpnq")]
    a, b, c = (sample(trial.element, *map(sizes.get, own), seed=n) for n, own in enumerate(axes))
    maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({', '.join(own)})>" for own in axes)
    expected = np.einsum("{},{}->{}".format(*axes), a, b) + c
    trial.run(f"linalg.contract indexing_maps = [{maps}] OPERANDS RESULT", [a, b], c, expected, constant=True)


@pytest.mark.parametrize("threads", [slow(1), 2])
def test_one_dynamic_matmul_at_every_remainder(threads):
    body = "%r = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c"
    matmul = function(body, ["tensor<?x?xf32>"] * 3, ["tensor<?x?xf32>"], threads=threads)
    shapes = [(m, n, 1 + m * n % 7) for m in range(18) for n in (0, 1, 15, 16, 17, 31, 32, 33)]
    for m, n, k in [*shapes, (3, 3, 0), (700, 70, 1100), (13, 1100, 2500)]:
        a, b, c = sample("f32", m, k), sample("f32", k, n, seed=1), sample("f32", m, n, seed=2)
        same(matmul(a, b, c), a @ b + c)


@pytest.mark.parametrize("rows", ["?", "61", "5003"])
def test_no_part_of_a_matmul_is_left_scalar(rows):
    source = f"""!a = tensor<{rows}x70xf32>
    func.func @f(%a: !a, %b: tensor<70x70xf32>) -> !a {{
      %r = linalg.matmul ins(%a, %b : !a, tensor<70x70xf32>) outs(%a : !a) -> !a
      return %r : !a
    }}"""
    (step,) = (step for step in jit.compile(source).steps if "vectorise the kernels" in step.title)
    assert "llvm.intr.fmuladd" in step.ir
    assert '"reduction"' not in step.ir


def test_a_dynamic_slice_is_not_taken_for_contiguous():
    top = """func.func private @flatten(%x: tensor<?x?xf32>) -> tensor<?xf32> attributes {no_inline} {
      %y = tensor.collapse_shape %x [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
      return %y : tensor<?xf32>
    }"""
    body = """%r = tensor.extract_slice %a[0, 0] [%b, %b] [1, 1] : !a to !r
      %s = func.call @flatten(%r) : (!r) -> !s
      %square = linalg.matmul ins(%r, %r : !r, !r) outs(%r : !r) -> !r
      %t = linalg.matmul ins(%square, %r : !r, !r) outs(%r : !r) -> !r"""
    f = function(body, ["tensor<?x?xf32>", "index"], ["tensor<?x?xf32>", "tensor<?xf32>", "tensor<?x?xf32>"], top)
    x = sample("f32", 9, 9)
    part = x[:5, :5]
    for result, expected in zip(f(x, 5), (part, part.ravel(), (part @ part + part) @ part + part), strict=True):
        same(result, expected)


def test_a_large_static_matmul():
    a, b, c = sample("f32", 1001, 1203), sample("f32", 1203, 77), sample("f32", 1001, 77)
    check("%r = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c", [a, b, c], a @ b + c)


def test_a_sum_of_one_term_with_weights_too_large_for_the_cache():
    a, b, c = sample("f32", 7, 1), sample("f32", 1, 1 << 16), sample("f32", 7, 1 << 16)
    check("%r = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c", [a, b, c], a @ b + c)


def test_padding_keeps_an_infinity_in_its_row_and_column():
    a, b, c = abs(sample("f32", 7, 5)), abs(sample("f32", 5, 19)), np.zeros((7, 19), np.float32)
    a[2, 3], b[1, 18] = np.inf, np.nan
    with np.errstate(invalid="ignore"):
        check("%r = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c", [a, b, c], a @ b)


def sliding(trial, rank, channels):
    """An image with its channels last, its windows, and the attributes that say so."""
    window, strides, dilations = (trial.sizes(*[limit] * rank) for limit in (4, 3, 2))
    batch, *positions = trial.sizes(2, *[{1: 60, 2: 20, 3: 6}[rank]] * rank)
    sizes = [(n - 1) * s + (w - 1) * d + 1 for n, w, s, d in zip(positions, window, strides, dilations, strict=True)]
    image, type = sample(trial.element, batch, *sizes, channels), f"tensor<{rank}xi64>"
    attributes = f"{{strides = dense<{strides}> : {type}, dilations = dense<{dilations}> : {type}}}"
    return image, windows(image, window, strides, dilations), attributes


# The axes of the image, the filters and the result. The window's are in capitals.
CONVOLUTIONS = {
    "conv_1d_nwc_wcf": "nwc Wcf nwf",
    "conv_1d_ncw_fcw": "ncw fcW nfw",
    "conv_2d_nhwc_hwcf": "nhwc HWcf nhwf",
    "conv_2d_nhwc_fhwc": "nhwc fHWc nhwf",
    "conv_2d_nchw_fchw": "nchw fcHW nfhw",
    "conv_3d_ndhwc_dhwcf": "ndhwc DHWcf ndhwf",
    "depthwise_conv_2d_nhwc_hwc": "nhwc HWc nhwc",
    "depthwise_conv_2d_nhwc_hwcm": "nhwc HWcf nhwcf",
    "depthwise_conv_2d_nchw_chw": "nchw cHW nchw",
}


@pytest.mark.parametrize("seed", seeds(3, 60))
def test_convolution(trial):
    name = trial.choose("conv_2d_nchw_fchw", "conv_2d_nhwc_fhwc", *CONVOLUTIONS)
    layout, filters, output = CONVOLUTIONS[name].split()
    space, (channels, features) = layout.replace("n", "").replace("c", ""), trial.sizes(20, 40)
    image, patches, attributes = sliding(trial, len(space), channels)
    axes = f"n{space}c{space.upper()}"
    sizes = dict(zip(axes, patches.shape, strict=True), f=features)
    weights, start = (sample(trial.element, *map(sizes.get, own), seed=1) for own in (filters, output))
    expected = np.einsum(f"{axes},{filters}->{output}", patches, weights) + start
    image = np.einsum(f"n{space}c->{layout}", image).copy()
    trial.run(f"linalg.{name} {attributes} OPERANDS RESULT", [image, weights], start, expected, constant=True)


@pytest.mark.parametrize("seed", seeds(1, 10))
def test_a_deep_layer_on_a_small_image(trial):
    height, width = [(7, 7), (9, 9), (2, 7), (13, 8), (6, 7)][trial.seed % 5]
    x, w = sample("f32", 2, height + 2, width + 2, 32), sample("f32", 3, 3, 32, 260)
    start = sample("f32", 2, height, width, 260)
    expected = np.einsum("nhwcyx,yxcf->nhwf", windows(x, (3, 3), (1, 1)), w, optimize=True) + start
    trial.run("linalg.conv_2d_nhwc_hwcf OPERANDS RESULT", [x, w], start, expected, constant=True, shares=[0])


@pytest.mark.parametrize("seed", seeds(3, 30))
def test_pooling(trial):
    layout, kind = trial.choose(
        ("nhwc", "max"), ("nhwc", "min"), ("nhwc", "sum"), ("nchw", "max"), ("nchw", "sum"), ("nwc", "max")
    )
    space, combine = (
        layout.replace("n", "").replace("c", ""),
        {"max": np.maximum, "min": np.minimum, "sum": np.add}[kind],
    )
    image, patches, attributes = sliding(trial, len(space), *trial.sizes(70))
    window = tuple(range(-len(space), 0))
    image, pooled = (
        np.einsum(f"n{space}c->{layout}", x).copy() for x in (image, combine.reduce(patches, window, image.dtype))
    )
    start, shape = sample(trial.element, *pooled.shape), np.zeros(patches.shape[-len(space) :], image.dtype)
    trial.run(
        f"linalg.pooling_{layout}_{kind} {attributes} OPERANDS RESULT", [image, shape], start, combine(pooled, start)
    )


@pytest.mark.parametrize("seed", seeds(3, 30))
def test_reduction(trial):
    combine, on_floats, on_integers = trial.choose(
        (np.add, "addf", "addi"), (np.maximum, "maximumf", "maxsi"), (np.minimum, "minimumf", "minsi")
    )
    x = sample(trial.element, *trial.sizes(*trial.choose([70_000], [400, 400], [30, 40, 70], [5, 9, 20, 40])))
    axes = sorted(trial.random.choice(x.ndim, *trial.sizes(x.ndim), replace=False).tolist())
    if "f" in trial.element and trial.choose(True, False):
        x.flat[trial.random.integers(x.size)] = np.nan
    reduced = combine.reduce(x.astype(float), tuple(axes)).astype(x.dtype)
    start, name = sample(trial.element, *reduced.shape, seed=1), on_floats if "f" in trial.element else on_integers
    op = f"linalg.reduce {{ arith.{name} }} OPERANDS dimensions = {axes}"
    trial.run(op, [x], start, np.asarray(combine(reduced, start)), shares=(0, 1))


def test_a_reduction_whose_order_matters_keeps_it():
    """The last of the largest elements is found, as the loops are written."""
    body = """%r, %s = linalg.generic {iterator_types = ["reduction", "reduction"],
        indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> ()>, affine_map<(i, j) -> ()>]}
        ins(%a : !a) outs(%b, %c : !b, !c) {
      ^bb0(%x: f32, %best: f32, %where: i64):
        %better = arith.cmpf oge, %x, %best : f32
        %j = linalg.index 1 : index
        %here = arith.index_cast %j : index to i64
        %value = arith.select %better, %x, %best : f32
        %place = arith.select %better, %here, %where : i64
        linalg.yield %value, %place : f32, i64
      } -> (!r, !s)"""
    x = np.float32([[0, 1], [1, 0]])
    check(body, [x, np.array(0, np.float32), np.array(9)], np.array(1, np.float32), np.array(0))


@pytest.mark.parametrize("threads", [slow(1), 2])
def test_a_network_with_its_channels_first(threads):
    """Layouts change between the layers, and the weights are constants."""
    x, w = sample("f32", 1, 20, 30, 30), sample("f32", 20, 20, 3, 3) / 9
    layer = """
      %padded{n} = tensor.pad {x} low[0, 0, 1, 1] high[0, 0, 1, 1] {{
        ^bb0(%i: index, %j: index, %k: index, %l: index): tensor.yield %zero : f32
      }} : !a to tensor<1x20x32x32xf32>
      %sum{n} = linalg.conv_2d_nchw_fchw ins(%padded{n}, %w : tensor<1x20x32x32xf32>, !w) outs({start} : !a) -> !a
      {y} = linalg.max ins(%sum{n}, %zeros : !a, !a) outs(%zeros : !a) -> !a"""
    body = f"""%zero = arith.constant 0.0 : f32
      %zeros = arith.constant dense<0.0> : !a
      %w = arith.constant dense_resource<weights> : !w
      {layer.format(n=0, x="%a", start="%zeros", y="%hidden")}
      {layer.format(n=1, x="%hidden", start="%zeros", y="%s")}
      {layer.format(n=2, x="%s", start="%hidden", y="%r")}"""
    top = f'!w = {type_of(w)}\n{{-# dialect_resources: {{builtin: {{weights: "0x04000000{w.tobytes().hex()}"}}}} #-}}'

    def convolve(x, start=0):
        patches = windows(np.pad(x.transpose(0, 2, 3, 1), ((0, 0), (1, 1), (1, 1), (0, 0))), (3, 3), (1, 1))
        return np.maximum(np.einsum("nhwcyx,fcyx->nfhw", patches, w) + start, 0)

    hidden = convolve(x)
    check(body, [x], convolve(convolve(hidden), hidden), convolve(hidden), top=top, threads=threads)
