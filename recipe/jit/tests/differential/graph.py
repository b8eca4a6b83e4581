"""A function under construction: its statements, and what each of its values must be."""

import math
from random import Random

import numpy as np

from . import bounds, elements
from .elements import ALL, FLOATS, UNSIGNED
from .values import Statement, Value, listed

RULES = []
"""Each adds an op to a graph, or raises `Undefined`. A rule stands here as many times as its weight."""

_SMALL = (1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 9, 17)
# Around the widths of vectors and tiles, and long enough to be split among threads and to stall a sum of halves.
_LARGE = (1, 2, 3, 7, 8, 15, 16, 17, 24, 31, 33, 48, 65, 130, 300, 1030, 2100)


def rule(weight):
    def register(function):
        RULES.extend([function] * weight)
        return function

    return register


class Graph(Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.number, self.count = seed, 0
        self.statements, self.arguments, self.results = [], [], []
        self.pool = []
        """The tensors that later ops may read."""
        self.twins = []
        """Pairs of values that must be equal, even where their bounds are wide."""
        self.refusable = []
        """Results of ops that TOSA does not define for their types. They must be right, or be refused."""
        self.dynamic_share = self.choice([0, 0, 0.3, 0.6, 1])
        self.constant_share = self.choice([0, 0.3, 0.3, 0.6, 1])
        # Most folds apply only to splats.
        self.uniform = 0.9 if self.constant_share == 1 and self.chance(0.6) else 0.15
        self.edgy = self.choice([0, 0.2, 0.5, 0.9])
        self.large, self.hollow = self.chance(0.2), self.chance(0.1)
        self.favourite = self.choice([*ALL, *FLOATS, "f32", "f32", "f32", "i8", "i8", "i32"])

    def chance(self, share):
        return self.random() < share

    def shuffled(self, items):
        return self.sample(list(items), len(items))

    def element(self, allowed):
        return self.favourite if self.favourite in allowed and self.chance(0.7) else self.choice(allowed)

    def size(self, room=40, empty=False):
        if empty and self.hollow and self.chance(0.25):
            return 0
        return self.choice([size for size in (_LARGE if self.large else _SMALL) if size <= max(room, 1)])

    def shape(self, rank, empty=False):
        sizes = []
        for _ in range(rank):
            sizes.append(self.size((40_000 if self.large else 500) // max(math.prod(sizes), 1), empty))
        return tuple(self.shuffled(sizes))

    def hidden(self, rank):
        return tuple(self.chance(self.dynamic_share) for _ in range(rank))

    def value(self, element, data, dynamic):
        self.count += 1
        return Value(f"%v{self.count}", element, np.asarray(data), dynamic if dynamic is None else tuple(dynamic))

    def define(self, results, text, resource=None, shared=True):
        """`shared` tensors may be read by later ops."""
        bounds.require(all(value.data.size <= 100_000 and value.rank <= 6 for value in results))
        self.statements.append(Statement(results, text, resource))
        self.pool += [value for value in results if shared and value.dynamic is not None]
        return results[0]

    def op(self, text, element, data, dynamic, shared=True):
        """In `text`, `$` is the result's type."""
        result = self.value(element, data, dynamic)
        return self.define([result], text.replace("$", result.type), shared=shared)

    def argument(self, element, array, dynamic):
        data = np.asarray(array) if element == "index" else elements.known(array, element)
        self.arguments.append(self.value(element, data, dynamic))
        return self.arguments[-1]

    def constant(self, element, array, tosa=False):
        value = self.value(element, elements.known(array, element), [False] * np.ndim(array))
        array = elements.example(value.data, element)
        literal, resource = elements.literal(self, array, element, f"blob{self.number}_{self.count}")
        text = f"arith.constant {literal} : {value.type}"
        if tosa or element in UNSIGNED or (array.size and self.chance(0.7)):
            text = f'"tosa.const"() {{values = {literal} : {value.type}}} : () -> {value.type}'
        return self.define([value], text, resource, shared=False)

    def cast(self, x, dynamic):
        if x.dynamic == tuple(dynamic):
            return x
        return self.op(f"tensor.cast {x} : {x.type} to $", x.element, x.data, dynamic, shared=False)

    def leaf(self, element, array, dynamic=None):
        """A new argument or constant. `dynamic` is given where the type matters."""
        if self.chance(self.constant_share) and (array.size or element not in UNSIGNED):
            value = self.constant(element, array)
            value = self.cast(value, dynamic or (self.hidden(array.ndim) if self.chance(0.2) else value.dynamic))
        else:
            value = self.argument(element, array, dynamic or self.hidden(array.ndim))
        self.pool.insert(0, value)
        return value

    def numbers(self, element, shape, within=None):
        bounds.require(math.prod(shape) <= 100_000)
        return elements.sample(self, element, tuple(shape), self.edgy, within, self.uniform)

    def operand(self, element, shape, within=None):
        """An old or a new tensor of just this shape."""

        def fits(x):
            low, high = (x.data["low"], x.data["high"]) if element in FLOATS else (x.data, x.data)
            return not within or ((within[0] <= low) & (high <= within[1])).all()

        found = [x for x in self.pool if (x.element, x.shape) == (element, tuple(shape)) and fits(x)]
        if found and self.chance(0.6):
            return self.choice(found)
        return self.leaf(element, self.numbers(element, shape, within))

    def pick(self, allowed, ranks=range(6), empty=False):
        """The tensor that an op starts from: most often a recent result, reshaped if its rank does not suit."""
        usable = [x for x in self.pool if x.element in allowed and (x.data.size or empty)]
        found = [x for x in usable if x.rank in ranks]
        if found and self.chance(0.9):
            return found[-1] if self.chance(0.6) else self.choice(found)
        if usable and usable[-1].data.size and 0 not in ranks and self.chance(0.6):
            return self.reshape(usable[-1], self.factors(usable[-1].data.size, self.choice(ranks)))
        # A rule that finds nothing to read mostly gives way, so that graphs are connected.
        bounds.require(not self.pool or self.chance(0.3))
        element = self.element(allowed)
        return self.leaf(element, self.numbers(element, self.shape(self.choice(ranks), empty)))

    def factors(self, number, count):
        sizes, prime = [1] * count, 2
        while number > 1:
            if number % prime:
                prime += 1
            else:
                sizes[self.randrange(count)] *= prime
                number //= prime
        return tuple(sizes) if number else tuple(self.shuffled([0, *(self.size(4) for _ in sizes[1:])]))

    def index(self, number):
        """An index that the compiler may or may not know."""
        axes = [(x, axis) for x in self.pool for axis, size in enumerate(x.shape) if size == number]
        if axes and self.chance(0.7):
            x, axis = self.choice(axes)
            position = self.op(f"arith.constant {axis} : index", "index", axis, None)
            return self.op(f"tensor.dim {x}, {position} : {x.type}", "index", number, None)
        if self.chance(0.3):
            return self.op(f"arith.constant {number} : index", "index", number, None)
        return self.argument("index", number, None)

    def mixed(self, numbers, dynamic=None):
        pairs = zip(numbers, dynamic or self.hidden(len(numbers)), strict=True)
        return f"[{listed(self.index(number) if hidden else number for number, hidden in pairs)}]"

    def scalar(self, element):
        found = [x for x in self.pool if x.element == element and x.data.size]
        if found and self.chance(0.25):
            x = self.choice(found)
            at = tuple(map(self.randrange, x.shape))
            return self.op(f"tensor.extract {x}{self.mixed(at, [True] * x.rank)} : {x.type}", element, x.data[at], None)
        array = self.numbers(element, ())
        if element in UNSIGNED or self.chance(0.3):
            return self.argument(element, array, None)
        text = f"arith.constant {elements.number(array, element)}{'' if element == 'i1' else ' : $'}"
        return self.op(text, element, elements.known(array, element), None)

    def empty(self, element, shape, dynamic=None):
        dynamic = dynamic or self.hidden(len(shape))
        sizes = listed(self.index(size) for size, hidden in zip(shape, dynamic, strict=True) if hidden)
        data = elements.known(np.zeros(shape), element)
        return self.op(f"tensor.empty({sizes}) : $", element, data, dynamic, shared=False)

    def destination(self, element, shape):
        """For an op that writes every element."""
        return self.empty(element, shape) if self.chance(0.75) else self.operand(element, shape)

    def tosa(self, name, operands, element, data, dynamic, *attributes):
        """The result's type sometimes says more or less than the operands' types imply, as TOSA allows."""
        # MLIR's verifiers of these two take a dynamic size for a wrong one.
        if self.chance(0.1) and name != "table":
            dynamic = self.hidden(np.ndim(data))
        if name == "transpose_conv2d":
            dynamic = [*dynamic[:3], False]
        types = listed(value.type for value in operands)
        braces = f" {{{listed(filter(None, attributes))}}}" if any(attributes) else ""
        return self.op(f"tosa.{name} {listed(operands)}{braces} : ({types}) -> $", element, data, dynamic)

    def tosa_shape(self, numbers):
        values = f"dense<{list(numbers) or ''}> : tensor<{len(numbers)}xindex>"
        return self.op(f"tosa.const_shape {{values = {values}}} : () -> $", f"!tosa.shape<{len(numbers)}>", 0, None)

    def reshape(self, x, shape):
        free = self.randrange(len(shape)) if shape and (any(x.dynamic) or self.chance(0.2)) else None
        sizes = self.tosa_shape([-1 if axis == free else size for axis, size in enumerate(shape)])
        dynamic = [axis == free and any(x.dynamic) for axis in range(len(shape))]
        return self.tosa("reshape", [x, sizes], x.element, x.data.reshape(shape), dynamic)
