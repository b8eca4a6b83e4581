"""The sums of one tile, which stay in registers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

from . import dots
from .code import POINTER, Code, vector
from .description import bits
from .nest import Nest
from .numbers import Like, Number, total
from .operands import Operand, Run
from .tiling import Tiling

_LINE = 64  # bytes
_SIGN_BITS = "0x80808080"  # of the bytes in a word


@dataclass
class Tile:
    row: Number
    """The first, counted through the batches."""
    height: int
    runs: Sequence[Like]
    """For `Axis.step`."""
    column: Number
    widths: Sequence[int]
    """The columns that each of its vectors has. The lanes past those are padding."""


@dataclass
class Prefetch:
    """While a tile runs it fetches its share of the weights that come next."""

    start: Number
    """In elements from the tile's first."""
    step: Number
    """For each term."""


class Sums:
    def __init__(self, code: Code, nest: Nest, tiling: Tiling, dot: str, tile: Tile, ahead: Prefetch | None) -> None:
        self.code, self.nest, self.tiling, self.dot, self.tile, self.ahead = code, nest, tiling, dot, tile, ahead
        self.type = vector(tiling.lanes, nest.kernel.element)
        self.rows: list[Number | None] = [*nest.left.rows.offsets(code, tile.row, tile.height, tile.runs)]
        """None stands for a row of zeros."""
        self.rows += [None] * (nest.kernel.group > 1 and dot in dots.OFFSET)
        self.sets = 1 if nest.kernel.lanewise else tiling.sets(tile.height)
        self.left, self.right = (operand.columns.offset(code, tile.column) for operand in (nest.left, nest.right))
        self.batch = nest.right.rows.offset(code, tile.row)

    def write(self, low: Like, high: Like) -> list[list[str]]:
        """Over a range of the first sum. Gives the vectors of each row."""
        code, vectors = self.code, len(self.tile.widths)
        count, add = len(self.rows) * vectors, "add" if self.nest.kernel.element == "i32" else "fadd"
        values = self._loop([], low, high, [code.op(f"llvm.mlir.zero : {self.type}")] * (count * self.sets))
        for n, value in enumerate(values[count:]):
            values[n % count] = code.binary(add, values[n % count], value, self.type)
        rows = [values[n : n + vectors] for n in range(0, count, vectors)]
        if self.rows[-1] is not None:
            return rows
        return [[code.binary("sub", a, b, self.type) for a, b in zip(row, rows[-1], strict=True)] for row in rows[:-1]]

    def _loop(self, outer: list[Number], low: Like, high: Like, values: list[str]) -> list[str]:
        inner = self.nest.sums[len(outer) + 1 :]
        with self.code.loop(low, high, 1 if inner else self.tiling.unroll, values, self.type) as loop:
            if inner:
                loop.carried = self._loop([*outer, loop.index], 0, inner[0].size, loop.carried)
            else:
                self._turn([*outer, loop.index], loop.carried)
        return loop.carried

    def _turn(self, indices: list[Number], values: list[str]) -> None:
        nest, vectors = self.nest, len(self.tile.widths)
        left = total(index * loop.left for index, loop in zip(indices, nest.sums, strict=True))
        right = total(index * loop.right for index, loop in zip(indices, nest.sums, strict=True)) + self.batch
        if self.ahead is not None:
            self._prefetch(self.ahead, indices)
        last, steps = nest.sums[-1], []
        for term, (n, row) in product(range(self.tiling.unroll), enumerate(self.rows)):
            slot = (term % self.sets * len(self.rows) + n) * vectors
            steps.append((None if row is None else row + left + last.left * term, right + last.right * term, slot))
        if nest.kernel.lanewise:
            # All the uses of a pixel come together, so that it needs a register only briefly.
            steps.sort(key=lambda step: 0 if step[0] is None else step[0].constant)
        lefts, rights = cache(self._left), cache(self._right)
        for (at, weights, slot), v in product(steps, range(vectors)):
            values[slot + v] = self._add(values[slot + v], lefts(at, v * nest.kernel.lanewise), rights(weights, v))

    def _prefetch(self, ahead: Prefetch, indices: list[Number]) -> None:
        code, right, term = self.code, self.nest.right, Number.of(0)
        for index, loop in zip(indices, self.nest.sums, strict=True):
            term = term * loop.size + index
        first = self.batch + self.right + ahead.start + term * ahead.step
        for n in range(0, (ahead.step.known or 1) * self.tiling.unroll, _LINE * 8 // bits(right.element)):
            hints = ", ".join(code.op(f"arith.constant {hint} : i32") for hint in (0, 2, 1))  # read data into level 2
            address = code.address(right.pointer, right.element, first + n)
            code.fresh(f'llvm.call_intrinsic "llvm.prefetch"({address}, {hints}) : ({POINTER}, i32, i32, i32) -> ()', 0)

    def _lanes(self, operand: Operand, start: Number, v: int, count: int) -> Run:
        step = operand.columns.step([self.tiling.span])
        assert step is not None  # a tile lies within a panel
        return Run(start + step * (v * self.tiling.lanes), step, count)

    def _left(self, at: Number | None, v: int) -> str:
        code, kernel, left, lanes = self.code, self.nest.kernel, self.nest.left, self.tiling.lanes
        narrow = vector(kernel.group * lanes, left.element)
        if at is None:
            return code.filled(-128, narrow)
        if kernel.group > 1:
            terms = left.load(code, Run(at, self.nest.in_group[0], kernel.group))
            word = code.cast("bitcast", terms, vector(kernel.group, left.element), "i32")
            if kernel.signed != (self.dot in dots.OFFSET):
                # Before the broadcast: LLVM 22 would make an xor after it a shuffle of 64 bytes, and never finish it.
                word = code.binary("xor", word, code.op(f"arith.constant {_SIGN_BITS} : i32"), "i32")
            return code.cast("bitcast", code.gathered([word] * lanes, "i32"), self.type, narrow)
        if not kernel.lanewise:
            value = code.lanes(left.load(code, Run(at, Number.of(1), 1)), vector(1, left.element), [0] * lanes)
        else:
            width = self.tile.widths[v]
            value = left.load(code, self._lanes(left, at + self.left, v, width))
            if width < lanes:
                value = code.lanes(value, vector(width, left.element), [min(n, width) for n in range(lanes)])
        return code.cast("sext" if kernel.signed else "zext", value, narrow, self.type)

    def _right(self, at: Number, v: int) -> str:
        code, right, lanes, group = self.code, self.nest.right, self.tiling.lanes, self.nest.kernel.group
        columns, apart = self._lanes(right, at + self.right, v, lanes), self.nest.in_group[1]
        if group == 1:
            value = right.load(code, columns)
        elif apart == 1 and columns.step == group:
            value = right.load(code, Run(columns.first, apart, lanes * group))
        else:
            value = right.load(code, [term for column in columns for term in Run(column, apart, group)])
        narrow = vector(lanes, right.element)
        if group > 1:
            return value
        if right.element != "bf16":
            return code.cast("sext" if right.element == "i8" else "fpext", value, narrow, self.type)
        halves, words = vector(lanes, "i16"), vector(lanes, "i32")
        value = code.cast("zext", code.cast("bitcast", value, narrow, halves), halves, words)
        return code.cast("bitcast", code.binary("shl", value, code.filled(16, words), words), words, self.type)

    def _add(self, sums: str, left: str, right: str) -> str:
        code, type = self.code, self.type
        if self.nest.kernel.group > 1:
            return dots.DOTS[self.dot](code, self.tiling.lanes, sums, left, right)
        if self.nest.left.element == self.nest.right.element == "i8" and self.dot in dots.X86:
            return dots.of_bytes_in_words(code, self.tiling.lanes, sums, left, right)
        if self.nest.kernel.element == "i32":
            return code.binary("add", sums, code.binary("mul", left, right, type), type)
        return code.op(f"llvm.intr.fmuladd({left}, {right}, {sums}) : ({type}, {type}, {type}) -> {type}")
