"""The named ops of linalg."""

import numpy as np

from . import bounds, loops, scalars
from .elements import ALL, FLOATS, HALVES, INTEGERS, NUMBERS, SIGNLESS, width
from .generics import start
from .graph import rule
from .loops import Nest
from .scalars import OPS
from .values import listed, typed

# The loops of the two inputs and of the output.
_CONTRACTIONS = {
    "dot": "k,k,",
    "matvec": "mk,k,m",
    "vecmat": "k,kn,n",
    "matmul": "mk,kn,mn",
    "batch_matvec": "bmk,bk,bm",
    "batch_vecmat": "bk,bkn,bn",
    "batch_matmul": "bmk,bkn,bmn",
    "batch_reduce_matmul": "bmk,bkn,mn",
    "mmt4d": "mkac,nkbc,mnab",
    "quantized_matmul": "mk,kn,mn",
    "quantized_batch_matmul": "bmk,bkn,bmn",
}
# The same. In the first input D, H and W stand for the windows of z, y and x at the positions d, h and w.
_CONVOLUTIONS = {
    "conv_1d": "W,x,w",
    "conv_2d": "HW,yx,hw",
    "conv_3d": "DHW,zyx,dhw",
    "conv_1d_nwc_wcf": "nWc,xcf,nwf",
    "conv_1d_ncw_fcw": "ncW,fcx,nfw",
    "conv_2d_nhwc_hwcf": "nHWc,yxcf,nhwf",
    "conv_2d_nhwc_hwcf_q": "nHWc,yxcf,nhwf",
    "conv_2d_nhwc_fhwc": "nHWc,fyxc,nhwf",
    "conv_2d_nchw_fchw": "ncHW,fcyx,nfhw",
    "conv_2d_ngchw_gfchw": "ngcHW,gfcyx,ngfhw",
    "conv_2d_nhwgc_gfhwc": "nHWgc,gfyxc,nhwgf",
    "conv_3d_ndhwc_dhwcf": "nDHWc,zyxcf,ndhwf",
    "conv_3d_ncdhw_fcdhw": "ncDHW,fczyx,nfdhw",
    "depthwise_conv_1d_nwc_wc": "nWc,xc,nwc",
    "depthwise_conv_2d_nhwc_hwc": "nHWc,yxc,nhwc",
    "depthwise_conv_2d_nhwc_hwc_q": "nHWc,yxc,nhwc",
    "depthwise_conv_2d_nchw_chw": "ncHW,cyx,nchw",
    "depthwise_conv_2d_nhwc_hwcm": "nHWc,yxcm,nhwcm",
}
_POOLS = {
    **{f"pooling_nwc_{kind}": "nWc,x,nwc" for kind in ("sum", "max", "min")},
    **{f"pooling_ncw_{kind}": "ncW,x,ncw" for kind in ("sum", "max")},
    **{f"pooling_nhwc_{kind}": "nHWc,yx,nhwc" for kind in ("sum", "max", "min", "max_unsigned", "min_unsigned")},
    **{f"pooling_nchw_{kind}": "ncHW,yx,nchw" for kind in ("sum", "max")},
    **{f"pooling_ndhwc_{kind}": "nDHWc,zyx,ndhwc" for kind in ("sum", "max")},
}
_OFFSETS = {"D": "z", "H": "y", "W": "x"}
# The op of arith or math for floats, and that for integers.
_ELEMENTWISE = {
    **{name: (f"arith.{name}f", f"arith.{name}i") for name in ("add", "sub", "mul")},
    **{name: (f"arith.{name}imumf", f"arith.{name}si") for name in ("max", "min")},
    **{name: (f"math.{name}", None) for name in ("ceil", "floor", "round", "sqrt", "rsqrt", "exp", "log", "tanh")},
    "erf": ("math.erf", None),
    "abs": ("math.absf", None),
    "negf": ("arith.negf", None),
    "powf": ("math.powf", None),
    "div": ("arith.divf", "arith.divsi"),
    "div_unsigned": (None, "arith.divui"),
}


def _emit(g, head, inputs, out, data, tail="-> $"):
    return g.op(f"linalg.{head} ins({typed(inputs)}) outs({typed([out])}) {tail}", out.element, data, out.dynamic)


def _wider(g, element):
    if element in FLOATS:
        return g.choice([element, element, "f32" if element in HALVES else element])
    return g.choice([element, *(other for other in INTEGERS if width(other) >= max(width(element), 32))])


def _sum_of_products(g, head, nest, x, layouts, signed=True, quantized=False):
    """`x` is the first input."""
    element = "i32" if quantized else _wider(g, x.element)
    inputs = [x, g.operand(x.element, nest.extents(layouts[1]))]
    a, b = (
        nest.read(scalars.convert(y.data, y.element, element, signed), indices)
        for y, indices in zip(inputs, layouts, strict=False)
    )
    if quantized:
        inputs += [g.scalar("i32"), g.scalar("i32")]
        a, b = a - inputs[2].data, b - inputs[3].data
    products = bounds.multiply(bounds.accumulator(element), a, b) if element in FLOATS else np.asarray(a * b)
    out, combiner = start(g, element, nest.extents(layouts[2])), "arith.addf" if element in FLOATS else "arith.addi"
    _emit(g, head, inputs, out, loops.fold(combiner, element, nest.terms(products, layouts[2]), out.data))


def _sizes(g, x, layouts, order):
    given = dict(zip(layouts[0], x.shape, strict=True))
    return {loop: given[loop] if loop in given else g.size(70 if len(order) < 5 else 9, True) for loop in order}


@rule(9)
def contraction(g):
    name = g.choice([*_CONTRACTIONS, "matmul", "matmul", "matmul", "matvec", "batch_matmul"])
    layouts, quantized = _CONTRACTIONS[name].split(","), name.startswith("quantized")
    x = g.pick(("i8",) if quantized else NUMBERS, [len(layouts[0])], empty=True)
    order = list(dict.fromkeys(layouts[2] + layouts[0]))
    transposed = name in ("matmul", "batch_matmul") and g.chance(0.4)
    if transposed:
        layouts[:2] = ([*layout[:-2], *g.shuffled(layout[-2:])] for layout in layouts[:2])
    nest = Nest(_sizes(g, x, layouts, order))
    signed = not (name == "matmul" and not transposed and x.element in INTEGERS and g.chance(0.3))
    name += f" indexing_maps = [{listed(map(nest.map, layouts))}]" * transposed
    name += " {cast = #linalg.type_fn<cast_unsigned>}" * (not signed)
    _sum_of_products(g, name, nest, x, layouts, signed, quantized)


@rule(3)
def contract(g):
    x = g.pick(NUMBERS, range(1, 5), empty=True)
    first = g.shuffled("abcd"[: x.rank])
    # Each loop is summed, a batch, or a row.
    roles = dict(zip(first, g.shuffled(["sum", *g.choices(["sum", "batch", "row"], k=x.rank - 1)]), strict=True))
    columns = list("mn"[: g.randint(0, 2)])
    second, output = (g.shuffled([n for n in first if roles[n] != role] + columns) for role in ("row", "sum"))
    layouts = [first, second, output]
    nest = Nest(_sizes(g, x, layouts, g.shuffled(first + columns)))
    _sum_of_products(g, f"contract indexing_maps = [{listed(map(nest.map, layouts))}]", nest, x, layouts)


def _windows(g, name, x, layouts):
    """The nest and the op with its attributes. The input may be longer than the windows need."""
    sizes, indices, strides, dilations = {}, [], [], []
    plain = name in ("conv_1d", "conv_2d", "conv_3d")
    for letter, size in zip(layouts[0], x.shape, strict=True):
        if letter in _OFFSETS:
            stride, dilation = (1 if plain else g.choice([1, 1, 2, 3]) for _ in range(2))
            kernel = g.randint(1, min(3, (size - 1) // dilation + 1))
            sizes |= {_OFFSETS[letter]: kernel, letter.lower(): (size - (kernel - 1) * dilation - 1) // stride + 1}
            indices.append(f"{letter.lower()} * {stride} + {_OFFSETS[letter]} * {dilation}")
            strides.append(stride)
            dilations.append(dilation)
        else:
            sizes[letter] = size
            indices.append(letter)
    sizes |= {letter: g.size(20) for letter in layouts[1] if letter not in sizes}
    type = f"tensor<{len(strides)}xi64>"
    attributes = f" {{strides = dense<{strides}> : {type}, dilations = dense<{dilations}> : {type}}}"
    return Nest(sizes), name + attributes * (not plain), [indices, *layouts[1:]]


@rule(6)
def convolution(g):
    name = g.choice(list(_CONVOLUTIONS))
    layouts, quantized = _CONVOLUTIONS[name].split(","), name.endswith("_q")
    x = g.pick(("i8",) if quantized else NUMBERS, [len(layouts[0])])
    nest, head, layouts = _windows(g, name, x, layouts)
    _sum_of_products(g, head, nest, x, layouts, quantized=quantized)


@rule(3)
def pooling(g):
    name = g.choice(list(_POOLS))
    layouts, kind, unsigned = _POOLS[name].split(","), name.split("_")[2], name.endswith("unsigned")
    x = g.pick(INTEGERS if unsigned else NUMBERS, [len(layouts[0])])
    nest, head, (indices, window, output) = _windows(g, name, x, layouts)
    combiner = f"arith.{kind}ui" if unsigned else _ELEMENTWISE[kind.replace("sum", "add")][x.element not in FLOATS]
    out = start(g, x.element, nest.extents(output))
    data = loops.fold(combiner, x.element, nest.terms(nest.read(x.data, indices), output), out.data)
    _emit(g, head, [x, g.empty(x.element, nest.extents(window))], out, data)


@rule(5)
def elementwise(g):
    x = g.pick(NUMBERS, empty=True)
    ops = {name: pair[x.element not in FLOATS] for name, pair in _ELEMENTWISE.items()}
    name = g.choice([name for name in ops if ops[name]] + ["add", "mul"])
    within = (1, 100) if ops[name] in scalars.DIVISIONS else None
    inputs = [x] if ops[name] in scalars.UNARY else [x, g.operand(x.element, x.shape, within)]
    data = OPS[ops[name]](x.element, *(y.data for y in inputs))
    name = {"max": "max_signed", "min": "min_signed"}.get(name, name) if (general := g.chance(0.3)) else name
    head = f"elementwise kind=#linalg.elementwise_kind<{name}>" if general else name
    _emit(g, head, inputs, g.destination(x.element, x.shape), data)


@rule(1)
def copy(g):
    x = g.pick(SIGNLESS, empty=True)
    element = g.choice([x.element, _wider(g, x.element)]) if x.element != "i1" else "i1"
    _emit(g, "copy", [x], g.destination(element, x.shape), scalars.convert(x.data, x.element, element))


@rule(1)
def fill(g):
    x = g.pick(SIGNLESS, empty=True)
    value = g.scalar(x.element)
    _emit(g, "fill", [value], x, np.broadcast_to(value.data, x.shape))


@rule(3)
def transpose(g):
    x = g.pick(ALL, range(1, 6), empty=True)
    order = g.shuffled(range(x.rank))
    data = x.data.transpose(order)
    _emit(
        g,
        "transpose",
        [x],
        g.empty(x.element, data.shape, [x.dynamic[n] for n in order]),
        data,
        f"permutation = {order}",
    )


@rule(3)
def broadcast(g):
    x = g.pick(ALL, range(5), empty=True)
    rank = g.randint(x.rank + 1, min(x.rank + 2, 5))
    added = sorted(g.sample(range(rank), rank - x.rank))
    shape, dynamic = list(x.shape), list(x.dynamic)
    for axis in added:
        shape.insert(axis, g.size(9, True))
        dynamic.insert(axis, g.chance(g.dynamic_share))
    data = np.broadcast_to(np.expand_dims(x.data, tuple(added)), shape)
    _emit(g, "broadcast", [x], g.empty(x.element, shape, dynamic), data, f"dimensions = {added}")


@rule(4)
def reduce(g):
    x = g.pick(SIGNLESS, range(1, 6), empty=True)
    axes, element = sorted(g.sample(range(x.rank), g.randint(1, x.rank))), x.element
    kept = [axis for axis in range(x.rank) if axis not in axes]
    terms, combiner = Nest(dict(enumerate(x.shape))).terms(x.data, kept), g.choice(loops.combiners(element))
    out = g.cast(start(g, element, terms.shape[:-1]), [x.dynamic[axis] for axis in kept])
    data = loops.fold(combiner, element, terms, out.data)
    _emit(g, f"reduce {{ {combiner} }}", [x], out, data, f"dimensions = {axes}")


@rule(3)
def softmax(g):
    x = g.pick(FLOATS, range(1, 5))
    axis, element = g.randrange(x.rank), x.element
    rows = np.moveaxis(x.data, axis, -1)
    top = loops.fold("arith.maximumf", element, rows)[..., None]
    # Each stage may be rounded to the element type or kept in f32.
    powers = OPS["math.exp"](element, bounds.outward(bounds.apply(np.subtract, rows, top), element))
    total = bounds.outward(bounds.total(powers, bounds.accumulator(element)), element)[..., None]
    data = np.moveaxis(bounds.widened(bounds.apply(np.divide, powers, total), element, 1), -1, axis)
    _emit(g, f"softmax dimension({axis})", [x], g.destination(element, x.shape), data)
