"""Find, load and store the elements of a kernel's operands, whatever their strides."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .code import POINTER, Code, vector
from .description import bits
from .numbers import Like, Number, total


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

    def offsets(self, code: Code, first: Number, count: int, runs: Sequence[Like]) -> list[Number]:
        if (step := self.step(runs)) is None:
            return [self.offset(code, first + n) for n in range(count)]
        start = self.offset(code, first)
        return [start + step * n for n in range(count)]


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

    def _is_run(self, offsets: Sequence[Number]) -> bool:
        return all(offset == offsets[0] + n for n, offset in enumerate(offsets))

    def _access(self, code: Code, offset: Number) -> str:
        return f"{code.address(self.pointer, self.stored, offset)} {{alignment = {bits(self.stored) // 8}}}"

    def load(self, code: Code, offsets: Sequence[Number]) -> str:
        """No element may be loaded after it has been stored."""
        type = vector(len(offsets), self.stored)
        if self._is_run(offsets):
            value = code.op(f"llvm.load {self._access(code, offsets[0])} : {POINTER} -> {type}")
        else:
            places = {offset: self._access(code, offset) for offset in dict.fromkeys(offsets)}
            scalars = [code.op(f"llvm.load {places[offset]} : {POINTER} -> {self.stored}") for offset in offsets]
            value = code.gathered(scalars, self.stored)
        return code.cast("trunc", value, type, vector(len(offsets), self.element))

    def store(self, code: Code, value: str, offsets: Sequence[Number]) -> None:
        type = vector(len(offsets), self.stored)
        value = code.cast("zext", value, vector(len(offsets), self.element), type)
        if self._is_run(offsets):
            code.fresh(f"llvm.store {value}, {self._access(code, offsets[0])} : {type}, {POINTER}", 0)
            return
        for lane, offset in enumerate(offsets):
            scalar = code.op(f"llvm.extractelement {value}[{code.value(lane)} : i64] : {type}")
            code.fresh(f"llvm.store {scalar}, {self._access(code, offset)} : {self.stored}, {POINTER}", 0)
