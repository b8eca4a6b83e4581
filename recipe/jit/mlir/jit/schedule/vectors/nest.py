"""A linalg.generic on buffers as loops and strides, with as few loops as its operands allow."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from mlir import ir

from ...core.editing import body, children, producer, users
from ...core.structured import reductions, structure
from ...core.terms import element, known, width
from ..elementary import needs_no_call
from .memory import NEAR, Array, Size, is_supported, plus

_LIKELY = 256  # turns of a loop whose size is dynamic
_LEAST = 8  # turns of a whole nest that are worth a vector
_MOST_GATHERED = 16  # lanes; each may become a load of its own, which takes LLVM time
_SCALARS = ("arith.", "math.", "index.", "linalg.index", "memref.load")
_DIVISIONS = ("divsi", "divui", "remsi", "remui")


@dataclass(eq=False)
class Loop:
    size: Size
    reduced: bool

    @property
    def likely(self) -> int:
        return self.size if isinstance(self.size, int) else _LIKELY


@dataclass(eq=False)
class Access:
    array: Array
    start: Size
    strides: dict[Loop, Size]
    """Only those that are not zero."""

    def stride(self, loop: Loop | None) -> Size:
        return self.strides.get(loop, 0) if loop else 0

    def place(self, turns: Mapping[Loop, Size]) -> Size:
        return plus(self.start, ((turns[loop], stride) for loop, stride in self.strides.items()))

    def is_scattered(self, loop: Loop) -> bool:
        return not (isinstance(stride := self.stride(loop), int) and 0 <= stride <= NEAR)

    @property
    def likely(self) -> int:
        return math.prod(loop.likely for loop in self.strides)


@dataclass
class Nest:
    parallel: list[Loop]
    """In the order of the first output's axes."""
    reduced: list[Loop]
    inputs: dict[ir.Value, Access]
    """By the body's argument. Those that it does not use are left out."""
    outputs: dict[ir.Value, Access]
    scalars: dict[ir.Value, ir.Value]
    """The inputs that are no arrays."""
    counters: dict[ir.Value, Loop | None]
    """The loop of each linalg.index, unless that has one turn."""
    tables: dict[ir.Value, Array]
    """What the body loads from."""
    ops: list[ir.Operation]
    results: list[ir.Value]
    bits: int
    """Of a register."""
    varies: dict[ir.Value, frozenset[Loop]] = field(default_factory=dict)
    """The loops along which each value of the body may change."""

    @property
    def loops(self) -> list[Loop]:
        return self.parallel + self.reduced

    @property
    def work(self) -> int:
        """Roughly the instructions of a turn."""
        return sum(16 if op.name.startswith("math.") and op.name != "math.absf" else 1 for op in self.ops)

    def lanes(self, loop: Loop, registers: int = 1) -> int:
        """A power of two. Numbers of 64 bits take twice the registers."""
        values = [*self.inputs, *self.outputs, *(value for op in self.ops for value in op.results)]
        widest = max(width(value.type) for value in values)
        most = registers * self.bits // (8 if widest <= 8 else 16 if widest <= 16 else 32)
        if self.tables or any(x.is_scattered(loop) for x in self.inputs.values()):
            most = min(most, _MOST_GATHERED)
        return min(most, 1 << (loop.likely - 1).bit_length())

    def can_vectorise(self, loop: Loop) -> bool:
        return all(_takes_vectors(op) for op in self.ops if loop in self.varies[op.results[0]])


def _takes_vectors(op: ir.Operation) -> bool:
    if op.name.endswith(_DIVISIONS):
        return (known(op.operands[1]) or 0) > 0  # an idle lane must not trap
    if op.name.startswith("math."):
        return needs_no_call(op)
    return not op.name.startswith("index.")


def _is_scalar(op: ir.Operation) -> bool:
    if op.name == "memref.load":
        return is_supported(op.operands[0].type)
    types = [value.type for value in (*op.operands, *op.results)]
    return op.name.startswith(_SCALARS) and all(map(_is_number, types))


def _is_number(type: ir.Type) -> bool:
    return isinstance(type, ir.IndexType | ir.IntegerType | ir.FloatType) and 0 < width(element(type)) <= 64


def read(op: ir.Operation, bits: int) -> Nest | None:
    """Inserts the ops that give dynamic sizes and strides."""
    found, (*ops, end) = structure(op), children(body(op))
    if found is None or not all(map(_is_scalar, ops)) or any(None in indices for indices in found.indices):
        return None
    if not all(is_supported(x.type) or _is_number(x.type) for x in op.operands):
        return None
    arguments: list[ir.Value] = list(body(op).arguments)
    arrays = {n: Array(x) for n, x in enumerate(op.operands) if isinstance(x.type, ir.MemRefType)}
    places = [next(iter(found.axes(n)), None) for n in range(found.count)]
    sizes = [arrays[place[0]].sizes[place[1]] for place in places if place]
    if len(sizes) < found.count:
        return None
    loops = {n: Loop(size, n in reductions(op)) for n, size in enumerate(sizes) if size != 1}
    if math.prod(loop.likely for loop in loops.values()) < _LEAST:
        return None

    def access(n: int) -> Access:
        axes = list(zip(found.indices[n], arrays[n].strides, strict=True))

        def distance(start: Size, key: int) -> Size:
            return plus(start, ((stride, (index or {}).get(key, 0)) for index, stride in axes))

        strides = {loop: stride for key, loop in loops.items() if (stride := distance(0, key)) != 0}
        return Access(arrays[n], distance(arrays[n].offset, -1), strides)

    first, parallel = len(arguments) - len(end.operands), {n for n, loop in loops.items() if not loop.reduced}
    for n in range(first, len(arguments)):
        # Each element must have turns of its own.
        moving = [keys for index in found.indices[n] if (keys := [key for key in index or () if key in loops])]
        if n not in arrays or sorted(moving) != [[key] for key in sorted(parallel)]:
            return None
    nest = Nest(
        [loops[key] for index in found.indices[first] for key in index or () if key in loops],
        [loop for loop in loops.values() if loop.reduced],
        {arguments[n]: access(n) for n in arrays if n < first and users(arguments[n])},
        {arguments[n]: access(n) for n in arrays if n >= first},
        {arguments[n]: op.operands[n] for n in range(first) if n not in arrays},
        {x.result: loops.get(ir.IntegerAttr(x.attributes["dim"]).value) for x in ops if x.name == "linalg.index"},
        {x.operands[0]: Array(x.operands[0]) for x in ops if x.name == "memref.load"},
        ops,
        list(end.operands),
        bits,
    )
    # LLVM writes a loop for the case that such a stride is 1.
    if any(not isinstance(stride, int) for array in arrays.values() for stride in array.strides[-1:]):
        return None
    _merge(nest, nest.parallel)
    _merge(nest, nest.reduced)
    _trace(nest)
    return nest


def _merge(nest: Nest, loops: list[Loop]) -> None:
    """Makes one loop of two wherever every operand goes on as the inner one ends."""
    accesses = [*nest.inputs.values(), *nest.outputs.values()]
    for position in reversed(range(len(loops) - 1)):
        outer, inner = loops[position : position + 2]
        if not isinstance(size := inner.size, int) or {outer, inner} & set(nest.counters.values()):
            continue
        if all(isinstance(step := x.stride(inner), int) and x.stride(outer) == step * size for x in accesses):
            inner.size = outer.size * size
            del loops[position]
            for x in accesses:
                x.strides.pop(outer, None)


def _trace(nest: Nest) -> None:
    varies = nest.varies
    varies.update({argument: frozenset(x.strides) for argument, x in nest.inputs.items()})
    varies.update(dict.fromkeys(nest.outputs, frozenset(nest.loops)))
    for op in nest.ops:
        own = [loop] if (loop := nest.counters.get(op.results[0])) else []
        varies.update(dict.fromkeys(op.results, frozenset(own).union(*(varies.get(x, ()) for x in op.operands))))


def slope(nest: Nest, value: ir.Value, loop: Loop) -> int | None:
    """What a turn of the loop adds to an index, if that is plain to see."""
    op = producer(value)
    if loop not in nest.varies.get(value, ()):
        return 0
    if op is None or any(width(x.type) != 64 for x in (value, *op.operands) if _is_number(x.type)):
        return None
    if op.name == "linalg.index":
        return 1
    if op.name == "arith.index_cast":
        return slope(nest, op.operands[0], loop)
    if op.name in ("arith.addi", "arith.subi", "arith.muli"):
        a, b = op.operands
        if op.name == "arith.addi" and loop not in nest.varies.get(a, ()):
            a, b = b, a
        factor = known(b) if op.name == "arith.muli" else 1
        if factor is not None and loop not in nest.varies.get(b, ()) and (inner := slope(nest, a, loop)) is not None:
            return inner * factor if abs(inner * factor) < 1 << 32 else None
    return None
