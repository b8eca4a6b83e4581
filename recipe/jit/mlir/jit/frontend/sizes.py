"""Assert what ops assume of dynamic sizes, so that a contradiction raises instead of overrunning a buffer."""

from collections.abc import Sequence
from functools import reduce

from mlir import ir

from ..core.editing import body, insert, producer, walk
from ..core.signature import public_functions
from ..core.structured import Structure, plain, structure
from ..errors import place

PREFIX = "sizes do not fit "
"""How the message of such an assertion starts."""

_EQUAL, _LESS, _AT_MOST, _AT_MOST_UNSIGNED = 0, 2, 3, 7  # the predicates of arith.cmpi
_MOST_ELEMENTS = 1 << 58
_PAIRS = ("tensor.cast", "memref.cast", "memref.copy", "bufferization.materialize_in_destination")
_SLICES = ("tensor.extract_slice", "tensor.insert_slice", "memref.subview")


class _Checks:
    """Writes assertions before one op."""

    def __init__(self, op: ir.Operation, origin: str) -> None:
        self.op, self.origin = op, origin

    def constant(self, number: int) -> ir.Value:
        index = ir.IndexType.get()
        return insert(self.op, "arith.constant", [], index, value=ir.IntegerAttr.get(index, number)).result

    def size(self, value: ir.Value, axis: int) -> ir.Value:
        if not value.type.is_dynamic_dim(axis):
            return self.constant(value.type.shape[axis])
        name = "memref.dim" if isinstance(value.type, ir.MemRefType) else "tensor.dim"
        return insert(self.op, name, [value, self.constant(axis)], ir.IndexType.get()).result

    def mixed(self, attribute: str, dynamic: Sequence[ir.Value]) -> list[ir.Value]:
        rest, marker = iter(dynamic), ir.ShapedType.get_dynamic_size()
        return [next(rest) if number == marker else self.constant(number) for number in self.op.attributes[attribute]]

    def fold(self, name: str, *values: ir.Value) -> ir.Value:
        return reduce(lambda a, b: insert(self.op, f"arith.{name}", [a, b], a.type).result, values)

    def compare(self, a: ir.Value, predicate: int, b: ir.Value) -> ir.Value:
        kind = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), predicate)
        return insert(self.op, "arith.cmpi", [a, b], ir.IntegerType.get_signless(1), predicate=kind).result

    def require(self, *alternatives: ir.Value) -> None:
        message = f"{PREFIX}'{self.op.name}' at {place(self.op.location, self.origin)}"
        insert(self.op, "cf.assert", [self.fold("ori", *alternatives)], msg=ir.StringAttr.get(message))

    def equal(self, a: ir.Value, b: ir.Value) -> None:
        self.require(self.compare(a, _EQUAL, b))

    def loops(self, nest: Structure) -> None:
        sizes = []
        for loop in range(nest.count):
            first, *others = (self.size(self.op.operands[operand], axis) for operand, axis in nest.axes(loop))
            sizes.append(first)
            for other in others:
                self.equal(first, other)
        for operand, indices in zip(self.op.operands, nest.indices, strict=True):
            for axis, index in enumerate(indices):
                if index is not None and plain(index) is None:
                    last = [self.constant(index.get(-1, 0))]
                    for loop in index.keys() - {-1}:
                        top = self.fold("subi", sizes[loop], self.constant(1))
                        last.append(self.fold("muli", top, self.constant(index[loop])))
                    empty = (self.compare(size, _EQUAL, self.constant(0)) for size in sizes)
                    self.require(self.compare(self.fold("addi", *last), _LESS, self.size(operand, axis)), *empty)

    def pair(self) -> None:
        source, target = self.op.operands[0], [*self.op.operands, *self.op.results][1]
        for axis in range(source.type.rank):
            if not self.op.name.endswith(".cast") or not target.type.is_dynamic_dim(axis):
                self.equal(self.size(source, axis), self.size(target, axis))

    def slice(self) -> None:
        view, inserting = self.op.opview, self.op.name == "tensor.insert_slice"
        parts = [self.mixed(f"static_{name}", getattr(view, name)) for name in ("offsets", "sizes", "strides")]
        zero = self.constant(0)
        for axis, (offset, size, stride) in enumerate(zip(*parts, strict=True)):
            whole = self.size(self.op.operands[inserting], axis)
            last = self.fold("addi", offset, self.fold("muli", self.fold("subi", size, self.constant(1)), stride))
            inside = [self.compare(zero, _LESS, size)]
            for end in (offset, last):
                inside += [self.compare(zero, _AT_MOST, end), self.compare(end, _LESS, whole)]
            self.require(self.fold("andi", *inside), self.compare(size, _EQUAL, zero))
            if inserting and view.source.type.rank == view.dest.type.rank:
                self.equal(self.size(view.source, axis), size)

    def expansion(self) -> None:
        sizes = self.mixed("static_output_shape", list(self.op.operands)[1:])
        for axis, group in enumerate(self.op.attributes["reassociation"]):
            self.equal(self.size(self.op.operands[0], axis), self.fold("muli", *(sizes[n.value] for n in group)))

    def concatenation(self) -> None:
        result, joined = self.op.result, self.op.attributes["dim"].value
        for axis in range(result.type.rank):
            sizes = [self.size(part, axis) for part in self.op.operands]
            sizes = [self.fold("addi", *sizes)] if axis == joined else sizes
            sizes += [] if result.type.is_dynamic_dim(axis) else [self.size(result, axis)]
            for other in sizes[1:]:
                self.equal(sizes[0], other)

    def reshape(self) -> None:
        source, shape = self.op.operands
        result, one, sizes = self.op.result, self.constant(1), []
        for axis in range(result.type.rank):
            name = "memref.load" if isinstance(shape.type, ir.MemRefType) else "tensor.extract"
            size = insert(self.op, name, [shape, self.constant(axis)], shape.type.element_type).result
            size = size if size.type == one.type else insert(self.op, "arith.index_cast", [size], one.type).result
            sizes.append(size if result.type.is_dynamic_dim(axis) else self.size(result, axis))
        self.possible(sizes)
        whole = (self.size(source, axis) for axis in range(source.type.rank))
        self.equal(self.fold("muli", one, *whole), self.fold("muli", one, *sizes))

    def possible(self, sizes: Sequence[ir.Value]) -> None:
        """None is negative, and their product cannot overflow."""
        room = self.constant(_MOST_ELEMENTS)
        for size in sizes:
            self.require(self.compare(size, _AT_MOST_UNSIGNED, room))
            room = self.fold("divui", room, self.fold("maxui", size, self.constant(1)))

    def allocation(self) -> None:
        type = self.op.result.type
        count = sum(map(type.is_dynamic_dim, range(type.rank)))
        dynamic = list(self.op.operands)[self.op.name == "tensor.splat" :][:count]
        if not all((source := producer(size)) is not None and source.name.endswith(".dim") for size in dynamic):
            self.possible([self.constant(size) for size in type.shape if size >= 0] + dynamic)

    def padding(self) -> None:
        source, result = self.op.operands[0], self.op.result
        low, high = (self.mixed(f"static_{name}", getattr(self.op.opview, name)) for name in ("low", "high"))
        sizes = []
        for axis, amounts in enumerate(zip(low, high, strict=True)):
            for amount in amounts:
                self.possible([amount])
            sizes.append(self.fold("addi", self.size(source, axis), *amounts))
            if not result.type.is_dynamic_dim(axis):
                self.equal(sizes[-1], self.size(result, axis))
        self.possible(sizes)


_CHECKS = {
    **dict.fromkeys(_PAIRS, _Checks.pair),
    **dict.fromkeys(_SLICES, _Checks.slice),
    **dict.fromkeys(("tensor.expand_shape", "memref.expand_shape"), _Checks.expansion),
    **dict.fromkeys(("tensor.reshape", "memref.reshape"), _Checks.reshape),
    **dict.fromkeys(("tensor.empty", "tensor.splat", "tensor.generate", "memref.alloc"), _Checks.allocation),
    "tensor.concat": _Checks.concatenation,
    "tensor.pad": _Checks.padding,
}


def check(module: ir.Module, origin: str) -> None:
    for op in walk(module.operation, "linalg.", *_CHECKS):
        types = [value.type for value in (*op.operands, *op.results) if isinstance(value.type, ir.ShapedType)]
        checks = _Checks(op, origin)
        if not all(type.has_rank for type in types):
            continue
        if all(type.has_static_shape for type in types) and (op.name not in _SLICES or len(op.operands) < len(types)):
            continue
        if op.name in _CHECKS:
            _CHECKS[op.name](checks)
        elif op.name.startswith("linalg.") and (nest := structure(op)):
            checks.loops(nest)


def blame(module: ir.Module) -> None:
    """Adds to each message the arguments that its sizes come from."""
    for function in public_functions(module):
        arguments = list(body(function).arguments)
        for op in walk(function, "cf.assert"):
            message = ir.StringAttr(op.attributes["msg"]).value
            if not message.startswith(PREFIX):
                continue
            seen, pending = set(), [op.operands[0]]
            while pending:
                if (value := pending.pop()) not in seen:
                    seen.add(value)
                    pending += source.operands if (source := producer(value)) is not None else []
            names = [f"argument {n} ({value.type})" for n, value in enumerate(arguments) if value in seen]
            if names:
                op.attributes["msg"] = ir.StringAttr.get(f"{message}; see {' and '.join(names)}")
