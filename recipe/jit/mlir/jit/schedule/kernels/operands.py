"""Find, load and store the elements of a kernel's operands, whatever their strides."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from .code import POINTER, Code, vector
from .description import bits
from .numbers import Like, Number, total


@dataclass(frozen=True)
class Run:
    """Offsets that are equally spaced."""

    first: Number
    step: Number
    count: int

    def __iter__(self) -> Iterator[Number]:
        return (self.first + self.step * n for n in range(self.count))


class Axis:
    """Several loops, counted as one in row-major order. Each is given by its size and its stride in an operand."""

    def __init__(self, loops: Iterable[tuple[Like, Like]]) -> None:
        self.digits: list[tuple[Number, Number]] = []
        for size, stride in ((Number.of(size), Number.of(stride)) for size, stride in loops if size != 1):
            joins = bool(self.digits) and self.digits[-1][1] == size * stride
            self.digits.append((size * self.digits.pop()[0] if joins else size, stride))

    def step(self, runs: Sequence[Like]) -> Number | None:
        """The stride between indices that all have one quotient by each of `runs`, if there is just one."""
        if not self.digits:
            return Number.of(0)
        size, stride = self.digits[-1]
        return stride if len(self.digits) == 1 or any(Number.of(run).divides(size) for run in runs) else None

    def offset(self, code: Code, index: Number) -> Number:
        parts = []
        for size, stride in self.digits[:0:-1]:
            rest = code.quotient(index, size)
            parts.append((index - rest * size) * stride)
            index = rest
        return total([*parts, *(index * stride for _, stride in self.digits[:1])])

    def offsets(self, code: Code, first: Number, count: int, runs: Sequence[Like], plus: Like = 0) -> Iterable[Number]:
        if (step := self.step(runs)) is None:
            return [self.offset(code, first + n) + plus for n in range(count)]
        return Run(self.offset(code, first) + plus, step, count)


@dataclass
class Operand:
    pointer: str
    element: str
    rows: Axis
    """Its batches too."""
    columns: Axis

    @property
    def stored(self) -> str:
        """A truth value has a byte to itself, but a vector of them would not."""
        return "i8" if self.element == "i1" else self.element

    def _access(self, code: Code, offset: Number) -> str:
        return f"{code.address(self.pointer, self.stored, offset)} {{alignment = {bits(self.stored) // 8}}}"

    def load(self, code: Code, offsets: Iterable[Number]) -> str:
        """No element may be loaded after it has been stored."""
        if isinstance(offsets, Run) and (offsets.step == 1 or offsets.count == 1):
            count, access = offsets.count, self._access(code, offsets.first)
            value = code.op(f"llvm.load {access} : {POINTER} -> {vector(count, self.stored)}")
        else:
            scalars = [code.op(f"llvm.load {self._access(code, at)} : {POINTER} -> {self.stored}") for at in offsets]
            count, value = len(scalars), code.gathered(scalars, self.stored)
        return code.cast("trunc", value, vector(count, self.stored), vector(count, self.element))

    def store(self, code: Code, value: str, count: int, offsets: Iterable[Number]) -> None:
        type = vector(count, self.stored)
        value = code.cast("zext", value, vector(count, self.element), type)
        if isinstance(offsets, Run) and offsets.step == 1:
            code.fresh(f"llvm.store {value}, {self._access(code, offsets.first)} : {type}, {POINTER}", 0)
            return
        for lane, offset in enumerate(offsets):
            scalar = code.op(f"llvm.extractelement {value}[{code.value(lane)} : i64] : {type}")
            code.fresh(f"llvm.store {scalar}, {self._access(code, offset)} : {self.stored}, {POINTER}", 0)
