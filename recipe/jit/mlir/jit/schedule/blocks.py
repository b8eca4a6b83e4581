"""Repeat ops on static tensors for one block of rows of one head, inside a loop over such blocks."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from mlir import ir

from ..core.editing import body, children, clone, insert, producer, splice, users, walk
from ..core.structured import RESHAPES, filler, is_pure, overwrites, reductions, shape_of, structure

ROW = 0
Roles = dict[int, int]
"""For some axes or loops: ROW, or the step from one index to the next in the number of the head."""


def is_static(op: ir.Operation) -> bool:
    """Whether it has only scalars, and dense tensors of known sizes that are not empty."""
    types = [value.type for value in (*op.operands, *op.results) if isinstance(value.type, ir.ShapedType)]
    tensors = [type for type in types if isinstance(type, ir.RankedTensorType) and type.encoding is None]
    return len(tensors) == len(types) and all(size > 0 for type in tensors for size in type.shape)


def reshaped(op: ir.Operation, roles: Roles, forward: bool) -> Roles | None:
    """The roles of a reshape's result, or those of its operand. None if a block is no box there."""
    expands = op.name == "tensor.expand_shape"
    fine = shape_of(op.result if expands else op.operands[0])
    found: Roles = {}
    for coarse, group in enumerate(ir.ArrayAttr(op.attributes["reassociation"])):
        axes = [axis for each in ir.ArrayAttr(group) if fine[axis := ir.IntegerAttr(each).value] != 1]
        if not (coarse in roles if expands == forward else any(axis in roles for axis in axes)):
            continue
        role = roles.get(coarse if expands == forward else axes[-1])
        if role is None or (role == ROW and len(axes) > 1):
            return None
        parts = {axis: role * math.prod(fine[inner] for inner in axes if inner > axis) for axis in axes}
        if expands == forward:
            found |= parts
        elif parts.items() <= roles.items():
            found[coarse] = role
        else:
            return None
    return found


def spread(op: ir.Operation, operand: int, roles: Roles) -> list[Roles] | None:
    """Given the roles of one operand of a generic, those of each operand and then those of the loops.

    None if the blocks would depend on each other.
    """
    nest = structure(op)
    if nest is None or not is_static(op) or not is_pure(op):
        return None
    loops = {loop: role for axis, role in roles.items() if (loop := nest.loops(operand)[axis]) is not None}
    if len(loops) != len(roles) or not loops.keys().isdisjoint(reductions(op)):
        return None
    found = []
    for position, indices in enumerate(nest.indices):
        plain = nest.loops(position)
        if any(
            at is None and (index is None or loops.keys() & index) for at, index in zip(plain, indices, strict=True)
        ):
            return None
        found.append({axis: loops[loop] for axis, loop in enumerate(plain) if loop in loops})
        if position >= len(op.operands) - len(op.results) and sorted(found[-1].values()) != sorted(loops.values()):
            return None
    return [*found, loops]


def window(sizes: list[int], starts: Mapping[int, str], lengths: Mapping[int, object]) -> str:
    """The lists of a slice that is whole but for some axes."""
    offsets = ", ".join(starts.get(axis, "0") for axis in range(len(sizes)))
    return f"[{offsets}] [{', '.join(str(lengths.get(axis, n)) for axis, n in enumerate(sizes))}] {[1] * len(sizes)}"


@dataclass
class Block:
    """Inserts ops before `end`."""

    end: ir.Operation
    head: ir.Value
    row: ir.Value
    """The first of `rows`."""
    rows: int
    large: int
    """The elements of a tensor that is not to be stored whole."""
    parts: dict[ir.Value, ir.Value] = field(default_factory=dict)
    """This block of each result of the ops that have been repeated."""

    def _type(self, value: ir.Value, roles: Roles) -> ir.Type:
        sizes = [size if axis not in roles else self._length(roles[axis]) for axis, size in enumerate(shape_of(value))]
        return ir.RankedTensorType.get(sizes, ir.ShapedType(value.type).element_type)

    def _length(self, role: int) -> int:
        return self.rows if role == ROW else 1

    def _start(self, role: int, size: int) -> ir.Value:
        return self.row if role == ROW else splice(self.end, place("%at", role, size), head=self.head)[0]

    def _empty(self, value: ir.Value, roles: Roles) -> ir.Value:
        return insert(self.end, "tensor.empty", [], self._type(value, roles)).result

    def part(self, value: ir.Value, roles: Roles) -> ir.Value:
        if value in self.parts or not roles:
            return self.parts.get(value, value)
        if (op := producer(value)) is not None and (made := self._make_again(op, roles)) is not None:
            return made
        sizes = shape_of(value)
        starts = {f"at{axis}": self._start(role, sizes[axis]) for axis, role in roles.items()}
        lists = window(sizes, {n: f"%at{n}" for n in roles}, {n: self._length(role) for n, role in roles.items()})
        text = f"tensor.extract_slice %x {lists} : {value.type} to {self._type(value, roles)}"
        return splice(self.end, text, x=value, **starts)[0]

    def _make_again(self, op: ir.Operation, roles: Roles) -> ir.Value | None:
        """A fill, or a large tensor such as a broadcast mask, if that adds no work."""
        if op.name == "tensor.empty":
            return self._empty(op.result, roles)
        large = len(op.results) == 1 and math.prod(shape_of(op.result)) >= self.large
        if op.name in RESHAPES and large and is_static(op) and (before := reshaped(op, roles, False)) is not None:
            return self.reshape(op, before, roles)
        if op.name != "linalg.generic" or not overwrites(op):
            return None
        if filler(op) is None and not (large and (len(children(body(op))) == 1 or len(users(op.result)) == 1)):
            return None
        found = spread(op, len(op.operands) - 1, roles)
        return None if found is None else self.generic(op, found)[0]

    def reshape(self, op: ir.Operation, before: Roles, after: Roles) -> ir.Value:
        source = self.part(op.operands[0], before)
        new = clone(op, self.end, {op.operands[0]: source})
        new.result.set_type(self._type(op.result, after))
        if op.name == "tensor.expand_shape":
            new.attributes["static_output_shape"] = ir.DenseI64ArrayAttr.get(shape_of(new.result))
        return new.result

    def generic(self, op: ir.Operation, roles: list[Roles]) -> list[ir.Value]:
        """`roles` are from `spread`."""
        nest, last = structure(op), len(op.operands) - 1
        assert nest is not None
        fresh = overwrites(op)
        parts = [
            self._empty(value, roles[n]) if fresh and n == last else self.part(value, roles[n])
            for n, value in enumerate(op.operands)
        ]
        starts = {loop: self._start(role, nest.size(loop) or 0) for loop, role in roles[-1].items()}
        new = clone(op, self.end, {})
        for position, value in enumerate(parts):
            new.operands[position] = value
        for result, value in zip(new.results, parts[-len(new.results) :], strict=True):
            result.set_type(value.type)
        for inner in walk(new, "linalg.index"):
            if (loop := ir.IntegerAttr(inner.attributes["dim"]).value) in starts:
                own = clone(inner, inner, {}).result
                inner.result.replace_all_uses_with(insert(inner, "arith.addi", [own, starts[loop]], own.type).result)
                inner.erase()
        return list(new.results)


def place(name: str, step: int, size: int) -> str:
    """Text that defines `name` as where `%head` lies along an axis."""
    return f"{name} = affine.apply affine_map<(h) -> (h floordiv {step} mod {size})>(%head)"
