"""Nests without a reduction. The lanes lie along the rows of the output, unless those are very short."""

from mlir import ir

from ...core.terms import Term, emit
from .loops import Carried, Code, count, last_strip, over, strips, whole
from .memory import NEAR, Array, Lanes, Size, pick, transpose
from .nest import Loop, Nest
from .turns import Turn

_LIGHT = 4  # ops of a body that may be unrolled


def choose(nest: Nest) -> Code | None:
    *outer, row = nest.parallel
    if any(x.stride(row) != 1 for x in nest.outputs.values()):
        return None
    if outer and _can_interleave(nest, outer[-1], row):
        return over(nest, outer[:-1], lambda turn: _interleave(turn, outer[-1], row))
    if not nest.can_vectorise(row):
        return None
    for x in sorted(nest.inputs.values(), key=lambda x: -x.likely):
        for column in outer:
            if x.is_scattered(row) and x.stride(column) == 1 and min(row.likely, column.likely) >= NEAR:
                return _transposing(nest, column, row)
    return over(nest, outer, lambda turn: strips(turn, row, nest.lanes(row), _compute))


def _compute(turn: Turn, _: Carried = ()) -> Carried:
    turn.store(turn.results(turn.loads()))
    return ()


def _can_interleave(nest: Nest, pixels: Loop, channels: Loop) -> bool:
    if not channels.likely <= NEAR < pixels.likely or any(x.is_scattered(pixels) for x in nest.inputs.values()):
        return False
    return all(x.stride(pixels) == channels.size for x in nest.outputs.values()) and nest.can_vectorise(pixels)


def _interleave(turn: Turn, pixels: Loop, channels: Loop) -> Carried:
    """A vector for each of a few channels, shuffled into place."""
    nest, size = turn.nest, channels.likely
    lanes = min(nest.lanes(pixels), _floor(pixels))
    full = Lanes(lanes, lanes)

    def strip(first: Size, _: Carried) -> Carried:
        inner = turn.enter(pixels, first, full)
        turns = [inner.enter(channels, n) for n in range(size)]
        results = zip(*[each.results(each.loads()) for each in turns], strict=True)
        for x, vectors in zip(nest.outputs.values(), results, strict=True):
            for start in range(0, size * lanes, lanes):
                mixed = pick(vectors, [(n % size, n // size) for n in range(start, start + lanes)])
                x.array.store(mixed, x.place(turns[0].at) + start, full)
        return ()

    def pixel(number: Size, _: Carried) -> Carried:
        inner = turn.enter(pixels, number)
        return count((0, size, 1), lambda n, _: _compute(inner.enter(channels, n)))

    count((0, whole(pixels, lanes), lanes), strip)
    return count((whole(pixels, lanes), pixels.size, 1), pixel)


def _floor(loop: Loop) -> int:
    """The greatest power of two that its turns fill."""
    return 1 << loop.likely.bit_length() - 1


def _transposing(nest: Nest, column: Loop, row: Loop) -> Code:
    """The inputs that lie along `column` are transposed a square at a time, and wait on the stack for their turns."""
    side = min(nest.lanes(row), _floor(row), _floor(column))
    full, squares = Lanes(side, side), dict[ir.Value, Array]()
    for argument, x in nest.inputs.items():
        if x.is_scattered(row) and x.stride(column) == 1:
            type, sizes = ir.MemRefType.get([side * side], argument.type), ir.DenseI32ArrayAttr.get([0, 0])
            squares[argument] = Array(emit("memref.alloca", [], type, operandSegmentSizes=sizes)[0].value)

    def square(turn: Turn, top: Size, left: Size) -> Carried:
        for argument, room in squares.items():
            x = nest.inputs[argument]
            corner = x.place({**turn.at, column: top, row: left})
            lines = [x.array.load(corner + n * x.stride(row), 1, full) for n in range(side)]
            for n, line in enumerate(transpose(lines)):
                room.store(line, n * side, full)
        strip = turn.enter(row, left, full)

        def line_of(n: Size, _: Carried) -> Carried:
            given: dict[ir.Value, Term] = {key: room.load(n * side, 1, full) for key, room in squares.items()}
            return _compute(strip.enter(column, top + n, None, given))

        return count((0, side, 1), line_of, unroll=nest.work <= _LIGHT)

    def band(turn: Turn, top: Size) -> Carried:
        count((0, whole(row, side), side), lambda left, _: square(turn, top, left))
        return count((top, top + side, 1), lambda n, _: last_strip(turn.enter(column, n), row, side, _compute))

    def plane(turn: Turn) -> Carried:
        count((0, whole(column, side), side), lambda top, _: band(turn, top))
        rest = whole(column, side), column.size, 1
        return count(rest, lambda n, _: strips(turn.enter(column, n), row, side, _compute))

    return over(nest, [loop for loop in nest.parallel if loop not in (column, row)], plane)
