"""Write the text of a function on pointers, in which an op without effects is written only once."""

from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from itertools import count

from .numbers import Like, Number

POINTER = "!llvm.ptr"
# The loops are already as they should be, and LLVM would spend seconds on them.
_AS_WRITTEN = "{loop_annotation = #llvm.loop_annotation<vectorize = <disable = true>, unroll = <disable = true>>}"


def vector(lanes: int, element: str) -> str:
    return f"vector<{lanes}x{element}>"


@dataclass
class Loop:
    index: Number
    carried: list[str]
    """The body replaces these by their next values. After the loop they are its results."""


class Code:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self._numbers = count()
        self._known: ChainMap[str, str] = ChainMap()

    def name(self) -> str:
        return f"%v{next(self._numbers)}"

    def fresh(self, op: str, results: int = 1) -> list[str]:
        names = [self.name() for _ in range(results)]
        self.lines.append(f"{', '.join(names)} = {op}" if names else op)
        return names

    def op(self, op: str) -> str:
        if op not in self._known:
            (self._known[op],) = self.fresh(op)
        return self._known[op]

    def binary(self, name: str, a: str, b: str, type: str = "i64") -> str:
        return self.op(f"llvm.{name} {a}, {b} : {type}")

    def cast(self, name: str, value: str, old: str, new: str) -> str:
        return value if old == new else self.op(f"llvm.{name} {value} : {old} to {new}")

    def filled(self, number: float, type: str) -> str:
        return self.op(f"arith.constant dense<{number}> : {type}")

    def value(self, number: Like) -> str:
        """As an i64."""
        products = []
        for names, factor in (Number.of(number).terms or {(): 0}).items():
            factors = [*names, self.op(f"arith.constant {factor} : i64")] if factor != 1 or not names else names
            products.append(reduce(lambda a, b: self.binary("mul", a, b), factors))
        return reduce(lambda a, b: self.binary("add", a, b), products)

    def quotient(self, number: Number, divisor: Like) -> Number:
        divisor = Number.of(divisor)
        if divisor == 1 or number == 0:
            return number
        if number.known is not None and divisor.known:
            return Number.of(number.known // divisor.known)
        return Number.of(self.binary("udiv", self.value(number), self.value(divisor)))

    def ceiling(self, number: Number, divisor: Like) -> Number:
        return self.quotient(number + divisor - 1, divisor)

    def least(self, a: Number, b: Like) -> Number:
        if (gap := (a - b).known) is not None:
            return Number.of(b) if gap > 0 else a
        return Number.of(self.op(f"llvm.intr.smin({self.value(a)}, {self.value(b)}) : (i64, i64) -> i64"))

    def address(self, base: str, element: str, offset: Number) -> str:
        """The constant part is added last, so that it becomes an instruction's displacement."""
        if offset.known is None:
            moved = self.value(offset - offset.constant)
            base = self.op(f"llvm.getelementptr {base}[{moved}] : ({POINTER}, i64) -> {POINTER}, {element}")
        if not offset.constant:
            return base
        return self.op(
            f"llvm.getelementptr {base}[{self.value(offset.constant)}] : ({POINTER}, i64) -> {POINTER}, {element}"
        )

    def lanes(self, value: str, type: str, lanes: Sequence[int]) -> str:
        """Chooses lanes of a vector. Those past its end are zeros."""
        return self.op(f"llvm.shufflevector {value}, {self.op(f'llvm.mlir.zero : {type}')} {list(lanes)} : {type}")

    def gathered(self, scalars: Sequence[str], element: str) -> str:
        type = vector(len(scalars), element)
        value, alike = self.op(f"llvm.mlir.poison : {type}"), len(set(scalars)) == 1
        for lane, scalar in enumerate(scalars[:1] if alike else scalars):
            value = self.op(f"llvm.insertelement {scalar}, {value}[{self.value(lane)} : i64] : {type}")
        return self.lanes(value, type, [0] * len(scalars)) if alike else value

    @contextmanager
    def loop(self, low: Like, high: Like, step: int, carried: Sequence[str] = (), type: str = "") -> Iterator[Loop]:
        """`carried` are the first values of what each turn passes to the next, all of one type."""
        if (turns := (Number.of(high) - low).known) is not None and 0 < turns <= step:
            yield Loop(Number.of(low), list(carried))
            return
        index, inner, types = self.name(), [self.name() for _ in carried], ", ".join([type] * len(carried))
        head = f"scf.for {index} = {self.value(low)} to {self.value(high)} step {self.value(step)}"
        if carried:
            head += f" iter_args({', '.join(map('{} = {}'.format, inner, carried))}) -> ({types})"
        results = self.fresh(f"{head} : i64 {{", len(carried))
        self._known, loop = self._known.new_child(), Loop(Number.of(index), inner)
        yield loop
        if carried:
            self.lines.append(f"scf.yield {', '.join(loop.carried)} : {types}")
        self.lines.append(f"}} {_AS_WRITTEN}")
        self._known, loop.carried = self._known.parents, results
