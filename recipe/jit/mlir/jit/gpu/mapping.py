"""Turn each linalg op on the host into launches, with a thread for each element that it writes."""

from collections.abc import Sequence

from mlir import ir

from ..core.editing import ancestors, body, children, clone, producer, users, walk
from ..core.structured import Structure, maps_of, reductions, structure
from ..core.terms import Term, before, constant, emit, inside, known
from . import grids
from .guards import PROVED

MODULE = "jit_linalg"
"""How the name of each gpu.module that is outlined from these launches starts."""

SMALL_MODULE = f"{MODULE}_small"
"""The same, where every index is a position in a buffer or a loop."""

_PURE = (
    *("arith.", "complex.", "index.", "linalg.", "math.", "scf.", "ub."),
    *("affine.apply", "cf.assert", "memref.dim", "memref.load"),
)
# The ops whose operands may be regrouped, and what a partial result starts from. None is the old value of the output.
_STARTS: dict[str, float | None] = {
    "arith.addf": -0.0,
    **dict.fromkeys(("arith.addi", "arith.xori"), 0),
    **dict.fromkeys(("arith.mulf", "arith.muli"), 1),
    **dict.fromkeys(f"arith.{end}{kind}" for end in ("max", "min") for kind in ("imumf", "numf", "si", "ui")),
    **dict.fromkeys(("arith.andi", "arith.ori")),
}


def launch_all(module: ir.Module, cuts_loops: bool) -> None:
    functions = [op for op in children(module.body) if op.name == "func.func"]
    # All are chosen first, since the ops in a body go with their owner.
    for op in [op for function in functions for op in walk(function, "linalg.") if _is_suited(op)]:
        if nest := structure(op):
            with before(op):
                _Launches(op, nest, cuts_loops).write()
            op.erase()


def _is_suited(op: ir.Operation) -> bool:
    if op.name == "linalg.fill" or not len(op.regions) or any(name.startswith("linalg.") for name in ancestors(op)):
        return False
    # An op that yields nothing works by side effects, whose order the host keeps.
    return len(children(body(op))[-1].operands) > 0 and all(inner.name.startswith(_PURE) for inner in walk(op)[1:])


def _has_small_indices(op: ir.Operation, nest: Structure) -> bool:
    positions = {inner.result for inner in walk(op, "linalg.index")}
    for inner in walk(op)[1:]:
        for value in inner.operands:
            if isinstance(value.type, ir.IndexType) and (value not in positions or "index_cast" not in inner.name):
                return False
    return all(index is not None for indices in nest.indices for index in indices)


def _load(place: Sequence[Term]) -> Term:
    return grids.proved(emit("memref.load", place, place[0].type.element_type)[0])


def _store(value: Term, place: Sequence[Term]) -> None:
    emit("memref.store", [value, *place], **{PROVED: ir.UnitAttr.get()})


class _Launches:
    def __init__(self, op: ir.Operation, nest: Structure, cuts_loops: bool) -> None:
        self.op, self.nest = op, nest
        self.grid = grids.Grid(SMALL_MODULE if _has_small_indices(op, nest) else MODULE, cuts_loops, grids.turns_in(op))
        self.yielded = list(children(body(op))[-1].operands)
        outputs = range(len(op.operands) - len(self.yielded), len(op.operands))
        reduced = reductions(op) if op.name == "linalg.generic" else []
        # Threads that differ in such a loop write different elements. Each runs the other loops in order.
        loops = range(nest.count)
        self.spread = [n for n in loops if n not in reduced and all(n in nest.loops(output) for output in outputs)]
        self.serial = [n for n in loops if n not in self.spread]

    def write(self) -> None:
        spread, serial = ([self.size(loop) for loop in loops] for loops in (self.spread, self.serial))
        if self.grid.may_be_long(serial) and (combiner := self.combiner()):
            self.in_parts(spread, serial, combiner)
        else:
            self.grid.in_order(spread, serial, self.point)

    def size(self, loop: int) -> Term:
        if (size := self.nest.size(loop)) is not None:
            return constant(size)
        operand, axis = self.nest.axes(loop)[0]
        return emit("memref.dim", [Term(self.op.operands[operand]), constant(axis)], ir.IndexType.get())[0]

    def combiner(self) -> str | None:
        """The op that takes each term into the one output, if the order of the terms is free."""
        last, arguments = producer(self.yielded[0]), list(body(self.op).arguments)
        if len(self.yielded) > 1 or len(arguments) < len(self.op.operands) or last is None or last.name not in _STARTS:
            return None
        is_plain = all(loop in self.spread for loop in self.nest.loops(-1))
        return last.name if is_plain and users(arguments[-1]) == [last] and len(users(last.result)) == 1 else None

    def in_parts(self, spread: list[Term], serial: list[Term], combiner: str) -> None:
        """Each tile of the serial loops gets threads of its own, and a second kernel combines their results."""
        lengths, output = self.grid.tiles(serial), Term(self.op.operands[len(self.op.operands) - 1])
        counts = [grids.divide_up(size, length) for size, length in zip(serial, lengths, strict=True)]
        parts = grids.product(counts)
        is_static = all(known(size.value) is not None for size in serial)
        if not is_static:
            with inside("scf.if", [parts.equals(1)]):
                self.grid.whole(spread, serial, self.point)

        def result(thread: list[Term]) -> list[Term]:
            at = dict[int | None, Term](zip(self.spread, thread, strict=True))
            return [output, *(at[loop] for loop in self.nest.loops(-1))]

        def combine(thread: list[Term], part: list[Term]) -> None:
            _store(_load(result(thread)).apply(combiner, _load([partial, *thread, *part])), result(thread))

        with inside("scf.if", [parts > int(not is_static)]):
            sizes, element = [*spread, parts], output.type.element_type
            type = ir.MemRefType.get([ir.ShapedType.get_dynamic_size()] * len(sizes), element)
            (partial,) = emit(
                "memref.alloc", sizes, type, operandSegmentSizes=ir.DenseI32ArrayAttr.get([len(sizes), 0])
            )
            with self.grid.threads(sizes) as (*thread, part):
                start, mine = _STARTS[combiner], [partial, *thread, part]
                _store(_load(result(thread)) if start is None else constant(start, element), mine)
                starts = [tile * length for tile, length in zip(grids.unravel(part, counts), lengths, strict=True)]
                with grids.loops(starts, grids.tile_ends(starts, lengths, serial)) as turn:
                    self.point(thread, turn, mine)
            self.grid.in_order(spread, [parts], combine)
            emit("memref.dealloc", [partial])

    def point(self, thread: list[Term], turn: list[Term], output: list[Term] | None = None) -> None:
        """The body at one position. `output` is a memref and indices, to use in place of the op's own."""
        positions = dict(zip(self.spread + self.serial, thread + turn, strict=True))
        at, places = [positions[loop] for loop in range(self.nest.count)], []
        for operand, indexing in zip(self.op.operands, maps_of(self.op), strict=True):
            axes = (ir.AffineMap.get(len(at), 0, [result]) for result in indexing.results)
            applied = (emit("affine.apply", at, ir.IndexType.get(), map=ir.AffineMapAttr.get(axis)) for axis in axes)
            places.append([Term(operand), *(index for (index,) in applied)])
        places[-1] = output or places[-1]

        values: dict[ir.Value, ir.Value] = {}
        # Before MLIR 22, the body of linalg.map has no argument for its output.
        for argument, place in zip(body(self.op).arguments, places, strict=False):
            values[argument] = (_load(place) if isinstance(place[0].type, ir.MemRefType) else place[0]).value
        end = ir.Operation.create("linalg.yield").operation
        copies = [clone(step, end, values) for step in children(body(self.op))[:-1]]
        end.erase()
        for value, place in zip(self.yielded, places[-len(self.yielded) :], strict=True):
            _store(Term(values.get(value, value)), place)
        for index in [index for copy in copies for index in walk(copy, "linalg.index")]:
            index.result.replace_all_uses_with(at[ir.IntegerAttr(index.attributes["dim"]).value].value)
            index.erase()
