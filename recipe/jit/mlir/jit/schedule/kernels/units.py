"""The loops of a kernel around its tiles."""

from collections.abc import Iterator, Sequence

from .code import POINTER, Code, vector
from .description import bits
from .epilogues import Epilogue, Place
from .nest import Nest
from .numbers import Like, Number
from .sums import Prefetch, Sums, Tile
from .tiling import Tiling

_MOST_WORK = 128  # ops of an epilogue that are written out with no loop


def count(code: Code, nest: Nest, tiling: Tiling) -> Number:
    return nest.batches * code.ceiling(nest.rows, tiling.rows) * code.ceiling(nest.columns, tiling.columns)


class Unit:
    """Writes the work of the unit that has a number."""

    def __init__(self, nest: Nest, tiling: Tiling, dot: str, epilogue: Epilogue, number: Number) -> None:
        self.nest, self.tiling, self.dot, self.epilogue = nest, tiling, dot, epilogue
        self.code = code = Code()
        self.type = vector(tiling.lanes, nest.kernel.element)
        size = code.value((tiling.rows if tiling.chunk else tiling.heights[0]) * tiling.vectors)
        self.scratch = code.op(f"llvm.alloca {size} x {self.type} {{alignment = 64}} : (i64) -> {POINTER}")
        number, self.column, self.width = self._part(number, nest.columns, tiling.columns)
        batch, row, self.height = self._part(number, nest.rows, tiling.rows)
        self.row = batch * nest.rows + row
        aligned = nest.batches == 1 or Number.of(tiling.heights[0]).divides(nest.rows)
        self.runs: list[Like] = [nest.rows, *tiling.heights[:1] * aligned]
        if tiling.chunk:
            self._by_chunks(tiling.chunk)
        else:
            self._whole()

    def _part(self, number: Number, size: Number, each: int) -> tuple[Number, Number, Number]:
        """Takes a digit off the number. Also gives the start and the length of that part of `size`."""
        parts = self.code.ceiling(size, each)
        rest = self.code.quotient(number, parts)
        start = (number - rest * parts) * each
        return rest, start, Number.of(each) if Number.of(each).divides(size) else self.code.least(size - start, each)

    def _rows(self) -> Iterator[tuple[Number, int]]:
        """Gives a tile's first row within the unit, and its height, inside a loop for each height."""
        done = Number.of(0)
        for height in self.tiling.heights:
            end = done + self.code.quotient(self.height - done, height) * height
            with self.code.loop(done, end, height) as loop:
                yield loop.index, height
            done = end

    def _columns(self) -> Iterator[tuple[Number, Number]]:
        """Gives a tile's first column, and how many it has, inside a loop for each kind of tile."""
        code, span, columns, end = self.code, self.tiling.span, self.nest.columns, self.column + self.width
        if columns.known is None:
            with code.loop(self.column, end, span) as loop:
                yield loop.index, code.least(end - loop.index, span)
            return
        rest = columns.known % span
        middle = code.least(end, columns - rest) if rest else end
        if columns.known >= span:
            with code.loop(self.column, middle, span) as loop:
                yield loop.index, Number.of(span)
        if rest:
            with code.loop(middle, end, span):
                yield columns - rest, Number.of(rest)

    def _widths(self, count: Number) -> list[int]:
        lanes, known = self.tiling.lanes, count.known or self.tiling.span
        return [min(lanes, known - first) for first in range(0, known, lanes)]

    def _sums(self, row: Number, height: int, column: Number, count: Number, *turns: Like) -> list[list[str]]:
        tile = Tile(self.row + row, height, self.runs, column, self._widths(count))
        ahead = self._ahead(row, height, *turns) if self.tiling.prefetches else None
        return Sums(self.code, self.nest, self.tiling, self.dot, tile, ahead).write(*turns)

    def _ahead(self, row: Number, height: int, low: Like, high: Like) -> Prefetch:
        """The weights of the next chunk, or of the next unit, follow these in memory. Each row fetches a share."""
        code, nest, tiling = self.code, self.nest, self.tiling
        line = nest.kernel.width * nest.kernel.group
        before = code.quotient(nest.depth, nest.sums[0].size) * low
        terms = code.quotient(nest.depth, nest.sums[0].size) * (tiling.chunk or high)
        distance = terms * line * (1 if tiling.chunk else -(-tiling.columns // nest.kernel.width))
        rows = code.least(nest.rows, tiling.rows)
        step = code.ceiling(Number.of(height * line), rows)
        return Prefetch(before * (Number.of(line) - step) + distance + row * code.quotient(terms * line, rows), step)

    def _whole(self) -> None:
        for row, height in self._rows():
            for column, count in self._columns():
                sums = self._sums(row, height, column, count, 0, self.nest.sums[0].size)
                places = self._places(row, self.runs, column, count)
                if self._is_short(height * len(places)):
                    self._finish_now(sums, places)
                else:
                    self._keep(sums, Number.of(0), add=False)
                    self._finish_kept(height, places, count)

    def _by_chunks(self, chunk: int) -> None:
        code, turns = self.code, self.nest.sums[0].size
        for column, count in self._columns():
            with code.loop(0, self.height, 1) as loop:
                self._keep([[code.op(f"llvm.mlir.zero : {self.type}")] * self.tiling.vectors], loop.index, add=False)
            with code.loop(0, turns, chunk) as loop:
                end = loop.index + chunk if Number.of(chunk).divides(turns) else code.least(loop.index + chunk, turns)
                for row, height in self._rows():
                    self._keep(self._sums(row, height, column, count, loop.index, end), row, add=True)
            self._finish_kept(self.height, self._places(Number.of(0), self.runs[:1], column, count), count)

    def _slot(self, row: Number, column: Like) -> str:
        element = self.nest.kernel.element
        address = self.code.address(self.scratch, element, row * self.tiling.span + column)
        return f"{address} {{alignment = {bits(element) // 8}}}"

    def _kept(self, row: Number, column: Like, lanes: int) -> str:
        type = vector(lanes, self.nest.kernel.element)
        return self.code.fresh(f"llvm.load {self._slot(row, column)} : {POINTER} -> {type}")[0]

    def _keep(self, sums: Sequence[Sequence[str]], first: Number, *, add: bool) -> None:
        code, lanes, name = self.code, self.tiling.lanes, "add" if self.nest.kernel.element == "i32" else "fadd"
        for n, row in enumerate(sums):
            for v, value in enumerate(row):
                new = code.binary(name, self._kept(first + n, v * lanes, lanes), value, self.type) if add else value
                code.fresh(f"llvm.store {new}, {self._slot(first + n, v * lanes)} : {self.type}, {POINTER}", 0)

    def _is_short(self, vectors: int) -> bool:
        """Whether to write the epilogue out for so many vectors."""
        is_light = self.epilogue.work * vectors <= _MOST_WORK
        return is_light and self.nest.columns.known is not None and self.epilogue.is_contiguous(self.tiling.lanes)

    def _places(self, first: Number, runs: Sequence[Like], column: Number, count: Number) -> list[Place]:
        """Of each vector in a row."""
        lanes, widths = self.tiling.lanes, enumerate(self._widths(count))
        return [Place(self.row + first, 0, runs, column + v * lanes, width, lanes) for v, width in widths]

    def _finish_now(self, sums: Sequence[Sequence[str]], places: Sequence[Place]) -> None:
        for n, row in enumerate(sums):
            for value, place in zip(row, places, strict=True):
                part = value if place.width == place.lanes else self.code.lanes(value, self.type, range(place.width))
                self.epilogue.apply(self.code, part, place._replace(below=n))

    def _finish_kept(self, height: Like, places: Sequence[Place], count: Number) -> None:
        code, epilogue, lanes = self.code, self.epilogue, self.tiling.lanes
        is_short, whole = self._is_short(len(places)), code.quotient(count, lanes) * lanes
        ranges = [(Number.of(0), whole, lanes)] * (whole != 0)
        ranges += [(whole, count, (count - whole).known or 1)] * (whole != count)
        for place in places if is_short else ():
            epilogue.preload(code, place)
        with code.loop(0, height, 1) as rows:
            for v, place in enumerate(places) if is_short else ():
                epilogue.apply(code, self._kept(rows.index, v * lanes, place.width), place._replace(below=rows.index))
            for low, high, width in () if is_short else ranges:
                with code.loop(low, high, width) as loop:
                    place = places[0]._replace(below=rows.index, column=places[0].column + loop.index, width=width)
                    epilogue.apply(code, self._kept(rows.index, loop.index, width), place)
