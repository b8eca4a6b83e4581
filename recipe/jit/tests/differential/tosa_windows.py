"""TOSA's matmul, convolutions, pooling and resize."""

import numpy as np

from . import bounds, loops
from .bounds import require
from .elements import FLOATS, HALVES, known, limits
from .graph import rule
from .loops import Nest
from .scalars import OPS
from .tosa_axes import checked_sum
from .tosa_elementwise import enum, extreme, nan_mode, unordered_zeros, wide, zero_point
from .tosa_quantized import scaled
from .values import listed

# acc_type cannot be f64.
_SUMMED = ("f16", "bf16", "f32", "i8")


def _array(name, numbers):
    return f"{name} = array<i64: {listed(np.ravel(numbers))}>"


def _accumulator(g, element):
    return f"acc_type = {'i32' if element not in FLOATS else g.choice(['f16', 'f32']) if element == 'f16' else 'f32'}"


def _centred(g, x):
    """The numbers less their zero point, and that operand."""
    zero, constant = zero_point(g, x.element)
    return x.data if x.element in FLOATS else wide(x) - zero, constant


def _zero(element):
    return bounds.exactly(0) if element in FLOATS else 0


def _products(element, a, b):
    return bounds.multiply(bounds.accumulator(element), a, b) if element in FLOATS else a * b


@rule(4)
def matmul(g):
    a = g.pick((*FLOATS, "i8", "i32"), [3])
    b = g.operand(a.element, (a.shape[0], a.shape[2], g.size(70)))
    element = {"i8": "i32", **dict.fromkeys(HALVES, g.choice([a.element, "f32"]))}.get(a.element, a.element)
    (left, first), (right, second) = _centred(g, a), _centred(g, b)
    nest = Nest(dict(zip("bmkn", (*a.shape, b.shape[2]), strict=True)))
    terms = nest.terms(_products(element, nest.read(left, "bmk"), nest.read(right, "bkn")), "bmn")
    if element in FLOATS:
        data = loops.fold("arith.addf", element, terms)
    else:
        require(abs(terms) < 2**31)
        data = checked_sum(terms, element)
    g.tosa("matmul", [a, b, first, second], element, data, [*a.dynamic[:2], b.dynamic[2]])


def _window(g, size, pooling=False):
    """For one axis: the kernel, stride, dilation, padding, and number of positions, which TOSA wants to be whole."""
    while True:
        kernel, stride, dilation = g.choice([1, 1, 2, 3, 3]), g.choice([1, 1, 2, 3]), g.choice([1, 1, 2])
        dilation = 1 if pooling else dilation
        pad = [g.choice([0, g.randrange(kernel if pooling else 3)]) for _ in range(2)]
        steps, rest = divmod(size + sum(pad) - (kernel - 1) * dilation - 1, stride)
        if steps >= 0 and not rest:
            return kernel, stride, dilation, pad, steps + 1


def _slide(g, x, pooling=False, **more):
    """The nest, the indices of the padded input, the kernel, strides, dilations and padding."""
    kernel, strides, dilations, pads, counts = zip(*(_window(g, size, pooling) for size in x.shape[1:-1]), strict=True)
    positions, offsets = "dhw"[-len(kernel) :], "zyx"[-len(kernel) :]
    sizes = dict(zip(f"n{positions}c{offsets}", (x.shape[0], *counts, x.shape[-1], *kernel), strict=True))
    steps = zip(positions, strides, offsets, dilations, strict=True)
    indices = ["n", *(f"{p} * {stride} + {o} * {dilation}" for p, stride, o, dilation in steps), "c"]
    return Nest(sizes | more), indices, kernel, strides, dilations, [(0, 0), *pads, (0, 0)]


def _convolve(g, name, x, weights, points, terms, channels_dynamic, *attributes):
    element = x.element if x.element in FLOATS else "i32"
    bias = g.operand(element, [g.choice([1, *[terms.shape[-2]] * 3])], None if element in FLOATS else (-(2**30), 2**30))
    if element in FLOATS:
        # TOSA rounds before it adds the bias, and a sum in f32 may include it.
        later = OPS["arith.addf"](element, loops.fold("arith.addf", element, terms), bias.data)
        data = bounds.hull(later, loops.fold("arith.addf", element, terms, bias.data))
    else:
        data = checked_sum(np.stack(np.broadcast_arrays(checked_sum(terms, element), bias.data), -1), element)
    dynamic = [*x.dynamic[:-1], channels_dynamic]
    result = g.tosa(name, [x, weights, bias, *points], element, data, dynamic, *attributes, _accumulator(g, x.element))
    if x.element == "ui8":
        g.refusable.append(result)


def _image(g, rank):
    if g.chance(0.04):
        return g.operand("ui8", [g.size(4) for _ in range(rank)])
    return g.pick(_SUMMED, [rank])


def _weights(g, x, shape, padded):
    """TOSA leaves open whether padding is multiplied by a weight that is not finite."""
    weights = g.operand(x.element if x.element in FLOATS else "i8", shape)
    require(not padded or x.element not in FLOATS or bounds.is_finite(weights.data))
    return weights


@rule(6)
def convolution(g):
    name = g.choice(["conv2d", "conv2d", "depthwise_conv2d", "depthwise_conv2d", "conv3d"])
    x, depthwise = _image(g, 5 if name == "conv3d" else 4), name == "depthwise_conv2d"
    nest, indices, _, strides, dilations, pads = _slide(g, x, f=g.size(3 if depthwise else 20))
    layout, output = {"conv2d": ("fyxc", "nhwf"), "conv3d": ("fzyxc", "ndhwf")}.get(name, ("yxcf", "nhwcf"))
    weights = _weights(g, x, nest.extents(layout), np.any(pads))
    (image, first), (filters, second) = _centred(g, x), _centred(g, weights)
    image = nest.read(loops.padded(image, pads, _zero(x.element)), indices)
    terms = nest.terms(_products(x.element, image, nest.read(filters, layout)), output)
    terms = terms.reshape(*terms.shape[: x.rank - 1], -1, terms.shape[-1])
    hidden = any(weights.dynamic[2:]) if depthwise else weights.dynamic[0]
    attributes = _array("pad", pads[1:-1]), _array("stride", strides), _array("dilation", dilations)
    _convolve(g, name, x, weights, [first, second], terms, hidden, *attributes)


@rule(2)
def transposed_convolution(g):
    x = _image(g, 4)
    kernel, strides = ([g.randint(1, 3) for _ in range(2)] for _ in range(2))
    pads = [[g.choice([0, g.randint(1 - size, 2)]) for _ in range(2)] for size in kernel]
    weights = _weights(g, x, (g.size(9), *kernel, x.shape[3]), True)
    # MLIR's verifier takes the kernel's sizes for static.
    weights = g.cast(weights, [weights.dynamic[0], False, False, weights.dynamic[3]])
    (image, first), (filters, second) = _centred(g, x), _centred(g, weights)
    # An ordinary convolution with the reversed kernel, over the input with zeros between its elements.
    spread = np.full((x.shape[0], *((np.array(x.shape[1:3]) - 1) * strides + 1), x.shape[3]), _zero(x.element))
    spread[:, :: strides[0], :: strides[1]] = image
    margins = [(size - 1 + low, size - 1 + high) for size, (low, high) in zip(kernel, pads, strict=True)]
    spread = loops.padded(spread, [(0, 0), *margins, (0, 0)], _zero(x.element))
    counts = [spread.shape[axis + 1] - kernel[axis] + 1 for axis in range(2)]
    require(min(counts) > 0)
    nest = Nest(dict(zip("nhwfyxc", (x.shape[0], *counts, *weights.shape), strict=True)))
    factors = nest.read(spread, ["n", "h + y", "w + x", "c"]), nest.read(filters[:, ::-1, ::-1], "fyxc")
    terms = nest.terms(_products(x.element, *factors), "nhwf")
    attributes = _array("out_pad", pads), _array("stride", strides)
    _convolve(g, "transpose_conv2d", x, weights, [first, second], terms, weights.dynamic[0], *attributes)


@rule(4)
def pool(g):
    average = g.chance(0.5)
    x = g.pick((*_SUMMED, "i16") + ("f64", "i32") * (not average), [4])
    element, (nest, indices, kernel, strides, _, pads) = x.element, _slide(g, x, pooling=True)
    attributes = _array("kernel", kernel), _array("stride", strides), _array("pad", pads[1:-1])

    def windows(data, padding):
        return nest.terms(nest.read(loops.padded(data, pads, padding), indices), "nhwc")

    if not average:
        ignore, mode = nan_mode(g)
        padding = known((np.nan if ignore else -np.inf) if element in FLOATS else limits(element)[0], element)
        data = loops.fold(extreme("max", element, ignore), element, windows(x.data, padding))
        g.tosa("max_pool2d", [x], element, unordered_zeros(data, element), x.dynamic, *attributes, mode)
        return
    (image, first), (after, second) = _centred(g, x), zero_point(g, element)
    terms, counts = windows(image, _zero(element)), windows(np.ones(x.shape, np.int64), 0).sum(-1)
    if element in FLOATS:
        mean = bounds.apply(np.divide, bounds.total(terms, "f32"), bounds.exactly(counts))
        data = bounds.rounded(bounds.widened(mean, "f32", 2), element)
    else:
        bits = np.frexp(counts - 1)[1].astype(np.int64)
        mean = scaled(terms.sum(-1), ((2**30 + 1) << bits) // counts, 30 + bits)
        data = known((mean + after).clip(*limits(element)), element)
    g.tosa("avg_pool2d", [x, first, second], element, data, x.dynamic, *attributes, _accumulator(g, element))


def _resampling(g, size):
    """For one axis: the scale, offset and border, and for each output its two neighbours and the second's share."""
    while True:
        up, down = g.choice([1, 2, 2, 3, 4, 4, 6, 8]), g.choice([1, 1, 2, 2, 3, 4])
        offset, border = (g.choice([0, g.randrange(-up, up)]) for _ in range(2))
        steps, rest = divmod((size - 1) * up - offset + border, down)
        if steps >= 0 and not rest:
            before, share = divmod(np.arange(steps + 1) * down + offset, up)
            return (up, down), offset, border, (np.maximum(before, 0), np.minimum(before + 1, size - 1)), share


@rule(4)
def resize(g):
    bilinear = g.chance(0.6)
    x = g.pick((*FLOATS, "i8") + ("i16",) * (not bilinear), [4])
    require(x.data.size <= 3000)
    scales, offsets, borders, (rows, columns), shares = zip(*(_resampling(g, n) for n in x.shape[1:3]), strict=True)
    element, ups = x.element, [up for up, _ in scales]
    if bilinear:
        corners = np.stack([x.data[:, row][:, :, column] for row in rows for column in columns], -1)
        down, across = ((up - share, share) for up, share in zip(ups, shares, strict=True))
        weights = np.stack([np.outer(a, b)[:, :, None] for a in down for b in across], -1)
        if element in FLOATS:
            size = bounds.magnitude(corners).max(-1)
            require(bounds.is_finite(corners).all(-1) & (size < bounds.largest(element) / 4))
            # The shares, the products and the sums may each be rounded.
            error = 6 * bounds.ulp(size, element)
            low, high = ((corners[end] * (weights / np.prod(ups))).sum(-1) for end in ("low", "high"))
            data = bounds.rounded(bounds.between(low - error, high + error, False), element)
        else:
            element, data = "i32", known((corners * weights).sum(-1), "i32")
    else:
        row, column = (np.where(2 * s >= up, *n[::-1]) for s, up, n in zip(shares, ups, (rows, columns), strict=True))
        data = x.data[:, row][:, :, column]
    shapes = [g.tosa_shape(numbers) for numbers in ([*scales[0], *scales[1]], offsets, borders)]
    mode = enum("mode", "resize_mode", "BILINEAR" if bilinear else "NEAREST_NEIGHBOR")
    g.tosa("resize", [x, *shapes], element, data, x.dynamic, mode)
