"""linalg.generic with random index maps and bodies, and the ops of arith and math on whole tensors."""

import numpy as np

from . import bounds, loops, scalars
from .body import Body
from .elements import ALL, FLOATS, INTEGERS, NUMBERS, SIGNLESS, known, limits, number, width
from .graph import rule
from .loops import Nest
from .scalars import OPS
from .values import Value, listed, typed


def start(g, element, shape):
    """What a reduction starts from."""
    if g.chance(0.5):
        return g.operand(element, shape)
    zero = f"arith.constant {number(0, element)}{' : $' * (element != 'i1')}"
    value = g.op(zero, element, known(0, element), None) if g.chance(0.6) else g.scalar(element)
    empty = g.empty(element, shape)
    text = f"linalg.fill ins({typed([value])}) outs({typed([empty])}) -> $"
    return g.op(text, element, np.broadcast_to(value.data, shape), empty.dynamic)


def _indices(g, nest):
    indices = [loop for loop in nest.sizes if g.chance(0.75)]
    indices = g.shuffled(indices) if g.chance(0.4) else indices
    if indices and all(nest.shape) and g.chance(0.25):
        axis = g.randrange(len(indices))
        a, b = indices[axis], g.choice(list(nest.sizes))
        odd = [f"{a} * 2", f"{a} + 1", f"{a} + {b}", f"{a} floordiv 2", f"{a} mod 3", f"{nest.sizes[a] - 1} - {a}", b]
        indices[axis] = g.choice(odd)
    if g.chance(0.15):
        indices.insert(g.randint(0, len(indices)), g.choice("001"))
    return indices


@rule(22)
def generic(g):
    x = g.pick(SIGNLESS, empty=True)
    own = [f"d{axis}" for axis in range(x.rank)]
    sizes = dict(zip(own, x.shape, strict=True)) | ({"e": g.size(9, True)} if x.rank < 5 and g.chance(0.3) else {})
    nest = Nest({loop: sizes[loop] for loop in (g.shuffled(sizes) if g.chance(0.4) else sizes)})
    reduced = [loop for loop in own if g.chance(0.5)] if g.chance(0.45) else []
    inputs = [(x, own)]
    for _ in range(g.choice([0, 1, 1, 2])):
        indices = _indices(g, nest) if g.chance(0.7) else own
        inputs.append((g.operand(x.element if g.chance(0.8) else g.choice(SIGNLESS), nest.extents(indices)), indices))
    body = Body(g, nest)
    body.values = [Value(f"%in{n}", y.element, nest.read(y.data, at), None) for n, (y, at) in enumerate(inputs)]
    if nest.sizes and g.chance(0.25):
        body.values.append(body.position())
    mixed, *others = body.values
    for other in others:
        mixed = body.mix(mixed, other)
    outputs, kept = [], [loop for loop in nest.sizes if loop not in reduced]
    for n in range(g.choice([1, 1, 1, 2])):
        y, indices = body.expression(mixed), g.shuffled(kept) if g.chance(0.3) else kept
        element, shape = y.element, nest.extents(indices)
        reads = bool(reduced) or g.chance(0.35)
        out = start(g, element, shape) if reads else g.destination(element, shape)
        old = Value(f"%out{n}", element, nest.read(out.data, indices), None)
        if reduced and element in FLOATS and g.chance(0.1):
            terms = nest.terms(bounds.apply(np.negative, body.terms(y)), indices)
            data = loops.fold("arith.addf", element, terms, out.data)
            y = body.op(f"arith.subf {old}, {y} : {element}", element, data)
        elif reduced:
            name = g.choice(loops.combiners(element))
            terms = nest.terms(body.terms(y) if name == "arith.addf" else y.data, indices)
            data = loops.fold(name, element, terms, out.data)
            y = body.op(f"{name} {listed(g.shuffled([old, y]))} : {element}", element, data)
        else:
            y = body.mix(old, y) if reads else y
            data = nest.terms(y.data, indices)[..., 0]
        outputs.append((out, indices, y, data))
    body.generic(inputs, outputs, reduced)


@rule(4)
def lookup(g):
    """A gather as torch-mlir writes it: a body that reads a whole tensor."""
    table = g.pick(ALL, range(1, 5))
    axis, element = g.randrange(table.rank), g.choice(INTEGERS)
    size, wraps = table.shape[axis], g.chance(0.3)
    bounds.require(size <= limits(element)[1])
    numbers = g.operand(element, [g.size(9, True) for _ in range(g.randint(0, 2))], (-size * wraps, size - 1))
    own, outer = [f"d{n}" for n in range(table.rank)], [f"e{n}" for n in range(numbers.rank)]
    sizes = dict(zip(own + outer, table.shape + numbers.shape, strict=True))
    order = [*own[:axis], *outer, *own[axis + 1 :]]
    body = Body(g, nest := Nest({loop: sizes[loop] for loop in order}))
    row = Value("%in0", element, nest.read(numbers.data, outer), None)
    if wraps:
        negative = body.op(f"arith.cmpi slt, {row}, {body.constant(element, 0)} : {element}", "i1", row.data < 0)
        wrapped = body.apply("arith.addi", row, body.constant(element, size))
        row = body.op(f"arith.select {negative}, {wrapped}, {row} : {element}", element, row.data % size)
    row = body.op(f"arith.index_cast {row} : {element} to index", "index", row.data)
    at = [row if n == axis else body.counter(loop) for n, loop in enumerate(own)]
    data = table.data[tuple(index.data for index in at)]
    y = body.op(f"tensor.extract {table}[{listed(at)}] : {table.type}", table.element, data)
    if y.element in SIGNLESS:
        body.values.append(y)
        y = body.expression(y)
    # The table may also be the destination, which must then not be updated in place.
    out = g.destination(y.element, nest.shape)
    body.generic([(numbers, outer)], [(out, order, y, nest.terms(y.data, order)[..., 0])])


@rule(1)
def iota(g):
    shape = g.pick(ALL, range(1, 6), empty=True).shape
    body = Body(g, nest := Nest({f"d{axis}": size for axis, size in enumerate(shape)}))
    body.values = [body.position(), body.position()]
    y, order = body.expression(body.mix(*body.values)), g.shuffled(nest.sizes)
    body.generic([], [(g.destination(y.element, nest.extents(order)), order, y, nest.terms(y.data, order)[..., 0])])


@rule(1)
def greatest_and_where(g):
    """Two results that depend on each other, and on the order of one loop."""
    x = g.pick(NUMBERS, range(1, 5))
    own, element = [f"d{axis}" for axis in range(x.rank)], x.element
    body = Body(g, nest := Nest(dict(zip(own, x.shape, strict=True))))
    loop = g.choice(own)
    kept = [other for other in own if other != loop]
    starts = [start(g, each, nest.extents(kept)) for each in (element, "i64")]
    best, where = (y.data for y in starts)
    terms = nest.terms(x.data, kept)
    bounds.require(terms.shape[-1] <= 65)
    for n in range(terms.shape[-1]):
        wins = scalars.compare(element, terms[..., n], best, ">")
        best, where = np.where(wins, terms[..., n], best), np.where(wins, n, where)
    here = body.op(f"arith.index_cast {body.counter(loop)} : index to i64", "i64", 0)
    wins = body.op(f"arith.{'cmpf ogt' if element in FLOATS else 'cmpi sgt'}, %in0, %out0 : {element}", "i1", 0)
    value = body.op(f"arith.select {wins}, %in0, %out0 : {element}", element, best)
    index = body.op(f"arith.select {wins}, {here}, %out1 : i64", "i64", where)
    body.generic([(x, own)], [(starts[0], kept, value, best), (starts[1], kept, index, where)], [loop])


@rule(9)
def on_tensors(g):
    """One op of arith or math, either on tensors or as the payload of linalg.map."""
    x = g.pick(SIGNLESS, empty=True)
    name, element = g.choice(scalars.ops_of(x.element)), x.element
    within = (0, width(element) - 1) if name in scalars.SHIFTS else (1, 100) if name in scalars.DIVISIONS else None
    operands = [x] if name in scalars.UNARY else [x, g.operand(element, x.shape, within)]
    data = OPS[name](element, *(y.data for y in operands))
    if g.chance(0.5):
        g.op(f"{name} {listed(g.cast(y, x.dynamic) for y in operands)} : $", element, data, x.dynamic)
    else:
        out = g.destination(element, x.shape)
        operands = [g.cast(y, out.dynamic) for y in operands]
        g.op(f"linalg.map {{ {name} }} ins({typed(operands)}) outs({typed([out])})", element, data, out.dynamic)
