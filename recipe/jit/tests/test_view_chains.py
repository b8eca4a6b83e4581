"""Reshapes and slices give NumPy's answer, whichever of their sizes are dynamic, one or zero."""

import itertools
import math

import numpy as np
import pytest
from kit import same, seeds, type_of
from mlir import jit


class Chain:
    """Writes a function that applies random ops to a tensor, and applies them to an array too."""

    def __init__(self, random):
        self.random, self.lines, self.indices = random, [], []
        shape = random.choice([1, 1, 2, 2, 3, 4, 6] + [0] * self.chance(0.1), random.integers(1, 5))
        self.argument = self.array = np.arange(math.prod(shape), dtype=np.int32).reshape(shape)
        share = random.choice([0, 0.5, 1])
        self.dynamic = [self.chance(share) for _ in shape]
        self.name, self.parameter = "%x", self.type

    @property
    def type(self):
        return type_of(self.array, np.flatnonzero(self.dynamic))

    def chance(self, share):
        return bool(self.random.random() < share)

    def write(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return self.lines[-1].split()[0]

    def numbers(self, numbers, dynamic):
        """A dynamic number is an argument, or a constant that the compiler will find."""

        def spell(number):
            if self.chance(0.3):
                return self.write(f"arith.constant {number} : index")
            self.indices.append(int(number))
            return f"%n{len(self.indices) - 1}"

        return f"[{', '.join(spell(n) if hidden else str(n) for n, hidden in zip(numbers, dynamic, strict=True))}]"

    def become(self, array, dynamic, text):
        old, self.array, self.dynamic = self.type, array, dynamic
        self.name = self.write(text.replace("OLD", old).replace("NEW", self.type))

    def collapse(self):
        cuts = [0, *(n for n in range(1, self.array.ndim) if self.chance(0.4)), self.array.ndim]
        groups = [list(range(*pair)) for pair in itertools.pairwise(cuts)]
        array = self.array.reshape([math.prod(self.array.shape[n] for n in group) for group in groups])
        dynamic = [any(self.dynamic[n] for n in group) for group in groups]
        self.become(array, dynamic, f"tensor.collapse_shape {self.name} {groups} : OLD into NEW")

    def expand(self):
        shape, dynamic, groups = [], [], []
        for size, hidden in zip(self.array.shape, self.dynamic, strict=True):
            parts = [size]
            while len(shape) + len(parts) < 5 and self.chance(0.5):
                factor = int(self.random.choice([n for n in range(1, 7) if parts[-1] % n == 0]))
                parts[-1:] = self.random.permutation([factor, parts[-1] // factor]).tolist()
            groups.append(list(range(len(shape), len(shape) + len(parts))))
            certain = self.random.integers(len(parts))
            dynamic += [hidden and (n == certain or self.chance(0.5)) for n in range(len(parts))]
            shape += parts
        text = f"tensor.expand_shape {self.name} {groups} output_shape {self.numbers(shape, dynamic)} : OLD into NEW"
        self.become(self.array.reshape(shape), dynamic, text)

    def reshape(self):
        self.collapse()
        self.expand()

    def window(self):
        """NumPy's index, the op's operands, and which of the sizes that stay are dynamic."""
        steps = [int(self.random.choice([1, 1, 2])) for _ in self.array.shape]
        starts = [int(self.random.integers(n)) * self.chance(0.5) for n in self.array.shape]
        most = [len(range(*each)) for each in zip(starts, self.array.shape, steps, strict=True)]
        sizes = [int(self.random.choice([1, n, n])) for n in most]
        dynamic = [self.chance(0.3) for _ in sizes]
        dropped = [n == 1 and not hidden and self.chance(0.5) for n, hidden in zip(sizes, dynamic, strict=True)]
        dropped[0] &= not all(dropped)
        index = tuple(
            start if drop else slice(start, start + (size - 1) * step + 1, step)
            for start, size, step, drop in zip(starts, sizes, steps, dropped, strict=True)
        )
        lists = (
            self.numbers(starts, [self.chance(0.3) for _ in sizes]),
            self.numbers(sizes, dynamic),
            self.numbers(steps, [self.chance(0.2) for _ in sizes]),
        )
        return index, " ".join(lists), [hidden for hidden, drop in zip(dynamic, dropped, strict=True) if not drop]

    def extract(self):
        if self.array.size:
            index, operands, dynamic = self.window()
            self.become(self.array[index], dynamic, f"tensor.extract_slice {self.name}{operands} : OLD to NEW")

    def update(self):
        if self.array.size:
            (index, operands, dynamic), array = self.window(), self.array.copy()
            part = type_of(array[index], np.flatnonzero(dynamic))
            old = self.write(f"tensor.extract_slice {self.name}{operands} : {self.type} to {part}")
            new = self.write(f"arith.addi {old}, {old} : {part}")
            array[index] *= 2
            self.become(array, self.dynamic, f"tensor.insert_slice {new} into {self.name}{operands} : {part} into OLD")

    def compute(self):
        self.become(self.array * self.array, self.dynamic, f"arith.muli {self.name}, {self.name} : OLD")

    def cast(self):
        dynamic = [hidden != self.chance(0.3) for hidden in self.dynamic]
        self.become(self.array, dynamic, f"tensor.cast {self.name} : OLD to NEW")

    def transpose(self):
        axes = self.random.permutation(self.array.ndim).tolist()
        array, dynamic = self.array.transpose(axes), [self.dynamic[n] for n in axes]
        sizes = self.numbers([n for n, hidden in zip(array.shape, dynamic, strict=True) if hidden], [1] * sum(dynamic))
        empty = self.write(f"tensor.empty({sizes[1:-1]}) : {type_of(array, np.flatnonzero(dynamic))}")
        self.become(array, dynamic, f"linalg.transpose ins({self.name} : OLD) outs({empty} : NEW) permutation = {axes}")

    def pad(self):
        low, high = ([int(self.chance(0.3)) for _ in self.dynamic] for _ in "lh")
        hidden = [self.chance(0.15) for _ in low]
        dynamic, value = (
            [a or b for a, b in zip(hidden, self.dynamic, strict=True)],
            self.write("arith.constant 7 : i32"),
        )
        text = f"""tensor.pad {self.name} low{self.numbers(low, hidden)} high{high} {{
          ^bb0({", ".join(f"%i{n}: index" for n in range(len(low)))}): tensor.yield {value} : i32 }} : OLD to NEW"""
        self.become(np.pad(self.array, list(zip(low, high, strict=True)), constant_values=7), dynamic, text)

    def text(self, name):
        parameters = "".join(f", %n{n}: index" for n in range(len(self.indices)))
        lines = "\n  ".join([*self.lines, f"return {self.name} : {self.type}"])
        return f"func.func @{name}(%x: {self.parameter}{parameters}) -> {self.type} {{\n  {lines}\n}}\n"


STEPS = ["collapse", "expand", "update", "cast", "transpose", "pad"] + ["reshape", "extract", "compute"] * 2


def chain(seed):
    made = Chain(np.random.default_rng(seed))
    for step in made.random.choice(STEPS, made.random.integers(1, 6)):
        getattr(made, step)()
    return made


@pytest.mark.parametrize("seed", seeds(1, 40))
def test_chains_of_reshapes_and_slices(seed):
    chains = {f"f{n}": chain([seed, n]) for n in range(8)}
    program = jit.compile("".join(each.text(name) for name, each in chains.items()))
    for name, each in chains.items():
        print(each.text(name), each.argument.shape, each.indices)
        same(program[name](each.argument, *each.indices), each.array)
