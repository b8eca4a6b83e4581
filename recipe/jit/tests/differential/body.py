"""The body of a linalg.generic."""

import numpy as np

from . import bounds, scalars
from .elements import FLOATS, HALVES, SIGNLESS, known, number, width
from .scalars import OPS, RELATIONS
from .values import Value, listed, typed


class Body:
    """Scalar ops, each evaluated at every point of a nest at once."""

    def __init__(self, g, nest):
        self.g, self.nest, self.lines, self.values, self.products = g, nest, [], [], {}

    def op(self, text, element, data):
        value = Value(f"%t{len(self.lines)}", element, np.asarray(data), None)
        self.lines.append(f"  {value} = {text}\n")
        return value

    def constant(self, element, scalar):
        text = f"arith.constant {number(scalar, element)}{f' : {element}' * (element != 'i1')}"
        return self.op(text, element, scalar if element == "index" else known(scalar, element))

    def apply(self, name, *operands):
        element = operands[0].element
        data = OPS[name](element, *(x.data for x in operands))
        result = self.op(f"{name} {listed(operands)} : {element}", element, data)
        if name == "arith.mulf":
            self.products[result] = operands
        return result

    def counter(self, loop):
        return self.op(f"linalg.index {list(self.nest.sizes).index(loop)} : index", "index", self.nest.counters[loop])

    def position(self):
        counter, element = self.counter(self.g.choice(list(self.nest.sizes))), self.g.choice(["i32", "i64"])
        return self.op(f"arith.index_cast {counter} : index to {element}", element, known(counter.data, element))

    def convert(self, x, target):
        if x.element == target:
            return x
        signed = self.g.chance(0.2 if x.element == "i1" else 0.8)
        name = scalars.cast_name(x.element, target, signed)
        if name is None:
            return self.compare(x) if target == "i1" else self.convert(self.convert(x, "f32"), target)
        data = scalars.convert(x.data, x.element, target, signed)
        return self.op(f"{name} {x} : {x.element} to {target}", target, data)

    def other(self, element):
        g = self.g
        if g.chance(0.25):
            return g.scalar(element) if g.chance(0.4) else self.constant(element, g.numbers(element, ()))
        return self.convert(g.choice([x for x in self.values if x.element == element] or self.values), element)

    def compare(self, a):
        b, (name, true_for) = self.other(a.element), self.g.choice(list(RELATIONS.items()))
        other, left, right = self.g.chance(0.4), a.data, b.data
        if a.element in FLOATS:
            predicate, true_for = f"cmpf {'ou'[other]}{name}", true_for + "?" * other
        else:
            predicate = f"cmpi {'' if name in ('eq', 'ne') else 'su'[other]}{name}"
            left, right = map(scalars.unsigned, (left, right)) if other else (left, right)
        data = scalars.compare(a.element, left, right, true_for)
        return self.op(f"arith.{predicate}, {a}, {b} : {a.element}", "i1", data)

    def step(self, x):
        g, element = self.g, x.element
        if g.chance(0.12):
            return self.convert(x, g.element(SIGNLESS))
        if g.chance(0.15):
            mask, y = x if element == "i1" else self.compare(x), self.other(element)
            return self.op(f"arith.select {mask}, {x}, {y} : {element}", element, np.where(mask.data, x.data, y.data))
        name = g.choice(scalars.ops_of(element))
        if name in scalars.UNARY:
            return self.apply(name, x)
        x, y = g.shuffled([x, self.other(element)])
        if name in scalars.SHIFTS:
            y = self.apply("arith.andi", y, self.constant(element, width(element) - 1))
        elif name in scalars.DIVISIONS and not y.data.all():
            y = self.apply("arith.ori", y, self.constant(element, 1))
        return self.apply(name, x, y)

    def expression(self, x):
        for _ in range(self.g.choice([0, 1, 1, 2, 3])):
            x = self.step(x)
            self.values.append(x)
        return x

    def mix(self, x, y):
        """A value that depends on both."""
        kinds = ("add", "add", "sub", "mul", "mul")
        names = [f"arith.{kind}{'f' if x.element in FLOATS else 'i'}" for kind in kinds]
        name = self.g.choice(list(scalars.BITWISE) if x.element == "i1" else names)
        return self.apply(name, *self.g.shuffled([x, self.convert(y, x.element)]))

    def terms(self, x):
        """A product of halves need not be rounded on its way into a sum in f32."""
        if x in self.products and x.element in HALVES:
            return bounds.hull(x.data, bounds.multiply("f32", *(factor.data for factor in self.products[x])))
        return x.data

    def generic(self, inputs, outputs, reduced=()):
        """An input is a tensor and its indices. An output also has the scalar that is yielded, and the result."""
        operands = [each[:2] for each in (*inputs, *outputs)]
        maps = listed(self.nest.map(indices) for _, indices in operands)
        kinds = listed('"reduction"' if loop in reduced else '"parallel"' for loop in self.nest.sizes)
        names = [f"%in{n}" for n in range(len(inputs))] + [f"%out{n}" for n in range(len(outputs))]
        parameters = listed(f"{name}: {x.element}" for name, (x, _) in zip(names, operands, strict=True))
        starts, _, yielded, results = zip(*outputs, strict=True)
        ins = f"ins({typed([x for x, _ in inputs])}) " if inputs else ""
        self.g.define(
            [self.g.value(x.element, data, x.dynamic) for x, data in zip(starts, results, strict=True)],
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}\n"
            f"    {ins}outs({typed(starts)}) {{\n^bb0({parameters}):\n{''.join(self.lines)}"
            f"  linalg.yield {typed(yielded)}\n}} -> ({listed(x.type for x in starts)})",
        )
