"""Load and store the lanes of a vector, at any distance from each other."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from mlir import ir

from ...core.signature import is_row_major
from ...core.terms import Term, constant, element, emit, integer

Size: TypeAlias = "int | Term"

NEAR = 4
"""Up to this stride, it is cheaper to load all that lies between the lanes than to gather them."""

_ELEMENTS = ("i1", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64")
_ENDLESS = 1 << 48  # elements; the indices were checked before


@dataclass(frozen=True)
class Lanes:
    count: int
    active: Size
    """The first so many. No other lane touches memory."""

    @property
    def is_full(self) -> bool:
        return self.active == self.count

    def of(self, scalar: ir.Type) -> ir.Type:
        return ir.VectorType.get([self.count], scalar)

    def numbers(self) -> Term:
        """0, 1, 2 and so on, as indices."""
        return _literal(np.arange(self.count, dtype=np.int64)).cast("index_cast", ir.IndexType.get())

    def mask(self) -> Term:
        return emit("vector.create_mask", [index(self.active)], self.of(integer(1)))[0]

    def spread(self, x: Term) -> Term:
        return x if isinstance(x.type, ir.VectorType) else emit("vector.broadcast", [x], self.of(x.type))[0]


def _literal(numbers: "np.typing.NDArray[np.int64]") -> Term:
    type = ir.VectorType.get([len(numbers)], integer(64))
    return emit("arith.constant", [], type, value=ir.DenseElementsAttr.get(numbers, type=type))[0]


def index(size: Size) -> Term:
    return size if isinstance(size, Term) else constant(size)


def plus(start: Size, products: Iterable[tuple[Size, Size]]) -> Size:
    for a, b in products:
        if a != 0 and b != 0:
            product = a if b == 1 else a * b
            start = product if start == 0 else start + product
    return start


def shuffle(a: Term, b: Term, places: Iterable[int]) -> Term:
    mask = list(places)
    type = ir.VectorType.get([len(mask)], element(a.type))
    return emit("vector.shuffle", [a, b], type, mask=ir.DenseI64ArrayAttr.get(mask))[0]


def pick(vectors: Sequence[Term], places: Sequence[tuple[int, int]]) -> Term:
    """Each lane comes from a vector and a lane of that, by their numbers. All have as many lanes as the result."""
    count = len(places)
    result = shuffle(vectors[0], vectors[0], (lane for _, lane in places))
    for number, vector in list(enumerate(vectors))[1:]:
        result = shuffle(result, vector, (count + lane if at == number else n for n, (at, lane) in enumerate(places)))
    return result


def transpose(rows: Sequence[Term]) -> list[Term]:
    """Of a square. Each round swaps one bit of the row's number with that bit of the lane's."""
    count, result = len(rows), list(rows)
    for bit in (1 << n for n in range(count.bit_length() - 1)):
        for low in (n for n in range(count) if not n & bit):
            a, b = result[low], result[low + bit]
            result[low] = shuffle(a, b, (count + n - bit if n & bit else n for n in range(count)))
            result[low + bit] = shuffle(a, b, (count + n if n & bit else n + bit for n in range(count)))
    return result


def is_supported(type: ir.Type) -> bool:
    if not isinstance(type, ir.MemRefType) or type.memory_space is not None:
        return False
    return str(type.element_type) in _ELEMENTS and (is_row_major(type) or isinstance(type.layout, ir.StridedLayoutAttr))


class Array:
    """A memref as one row of elements. Booleans are read as the bytes that they are, since a vector packs them."""

    def __init__(self, value: ir.Value) -> None:
        type, word = ir.MemRefType(value.type), ir.IndexType.get()
        self.element, rank = type.element_type, type.rank
        types = [ir.MemRefType.get([], self.element), *[word] * (1 + 2 * rank)]
        _, *found = emit("memref.extract_strided_metadata", [Term(value)], *types)
        strides, offset = type.get_strides_and_offset()
        unknown, stated = ir.ShapedType.get_dynamic_size(), [offset, *type.shape, *strides]
        numbers: list[Size] = [term if n == unknown else n for n, term in zip(stated, found, strict=True)]
        self.offset, self.sizes, self.strides = numbers[0], numbers[1 : 1 + rank], numbers[1 + rank :]
        layout = {"static_offsets": 0, "static_sizes": _ENDLESS, "static_strides": 1}
        (self._row,) = emit(
            "memref.reinterpret_cast",
            [Term(value)],
            ir.MemRefType.get([_ENDLESS], self.element),
            operandSegmentSizes=ir.DenseI32ArrayAttr.get([1, 0, 0, 0]),
            **{name: ir.DenseI64ArrayAttr.get([number]) for name, number in layout.items()},
        )
        self._stored = integer(8) if self.element == integer(1) else self.element
        if self._stored != self.element:
            (self._row,) = emit(
                "builtin.unrealized_conversion_cast", [self._row], ir.MemRefType.get([_ENDLESS], self._stored)
            )

    def load(self, at: Size, stride: Size = 0, lanes: Lanes | None = None) -> Term:
        """A scalar, unless the lanes differ."""
        if lanes is None or stride == 0:
            return emit("memref.load", [self._row, index(at)], self._stored)[0].cast("trunci", self.element)
        if stride == 1:
            return self._adjacent(at, lanes).cast("trunci", self.element)
        count, active = lanes.count, lanes.active
        if not (isinstance(stride, int) and 0 < stride <= NEAR and isinstance(active, int)):
            return self.gather(at, lanes.numbers() * lanes.spread(index(stride)), lanes)
        # The last vector ends with the last lane, where the array may end too.
        span = (active - 1) * stride + 1
        starts = [max(0, min(start, span - count)) for start in range(0, span, count)]
        parts = [self._adjacent(at + start, Lanes(count, min(count, span))) for start in starts]
        wanted = [min(lane, active - 1) * stride for lane in range(count)]
        return pick(parts, [(n // count, n - starts[n // count]) for n in wanted]).cast("trunci", self.element)

    def _adjacent(self, at: Size, lanes: Lanes) -> Term:
        type = lanes.of(self._stored)
        if isinstance(lanes.active, Term):
            return emit("vector.maskedload", [self._row, index(at), lanes.mask(), constant(0, type)], type)[0]
        (part,) = emit("vector.load", [self._row, index(at)], ir.VectorType.get([lanes.active], self._stored))
        return (
            part if lanes.is_full else shuffle(part, part.like(0), (min(n, lanes.active) for n in range(lanes.count)))
        )

    def gather(self, at: Size, offsets: Term, lanes: Lanes) -> Term:
        type = lanes.of(self._stored)
        operands = [self._row, constant(0), lanes.spread(index(at)) + offsets, lanes.mask(), constant(0, type)]
        return emit("vector.gather", operands, type)[0].cast("trunci", self.element)

    def store(self, x: Term, at: Size, lanes: Lanes | None = None) -> None:
        """The lanes are adjacent."""
        x = x.cast("extui", self._stored)
        if lanes is None:
            emit("memref.store", [x, self._row, index(at)])
        elif isinstance(lanes.active, Term):
            emit("vector.maskedstore", [self._row, index(at), lanes.mask(), lanes.spread(x)])
        else:
            x = lanes.spread(x)
            emit("vector.store", [x if lanes.is_full else shuffle(x, x, range(lanes.active)), self._row, index(at)])
