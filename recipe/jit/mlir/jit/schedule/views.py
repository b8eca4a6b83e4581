"""See through the transposes, broadcasts and reshapes of a constant, so that its packed form is its only copy."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from mlir import ir

from .. import targets
from ..core.editing import body, children, insert, producer, splice, users, walk
from ..core.signature import Extents, extents, public_functions
from ..core.structured import RESHAPES, structure
from ..core.terms import element
from . import constants

LARGE = 1 << 18  # elements of a table whose second copy costs more than reading across its panels does
_MANY_HALVES = 1 << 24  # from here weights come from main memory, whose wait hides the work of widening them


@dataclass(frozen=True)
class View:
    root: ir.Value
    axes: tuple[int | None, ...]
    """The axis of `root` that each is. None stands for one of size 1, or one along which the elements repeat."""


def _shape(value: ir.Value) -> Extents:
    return extents(ir.ShapedType(value.type))


def _count(value: ir.Value) -> int:
    return math.prod(size or 0 for size in _shape(value))


def _long(value: ir.Value) -> list[int]:
    return [axis for axis, size in enumerate(_shape(value)) if size != 1]


def _only_moves(generic: ir.Operation, narrow: Collection[str]) -> bool:
    """Or widens elements of one of the types `narrow` to f32, which a kernel can do as it reads them."""
    *inner, end = children(body(generic))
    given: ir.Value = body(generic).arguments[0]
    if [op.name for op in inner] == ["arith.extf"] and inner[0].operands[0] == given:
        return str(given.type) in narrow and end.operands[0] == inner[0].result and str(inner[0].result.type) == "f32"
    return not inner and bool(end.operands[0] == given)


def step(value: ir.Value, narrow: Collection[str]) -> tuple[ir.Value, dict[int, int]] | None:
    """What `value` only rearranges, and which of its axes each of that one's long axes has become."""
    if (op := producer(value)) is None:
        return None
    if op.name in RESHAPES:
        before, after = ([size for size in _shape(each) if size != 1] for each in (op.operands[0], value))
        same = before == after and before.count(None) <= 1
        return (op.operands[0], dict(zip(_long(op.operands[0]), _long(value), strict=True))) if same else None
    if op.name != "linalg.generic" or len(op.operands) != 2 or len(op.results) != 1:
        return None
    source, nest = op.operands[0], structure(op)
    if nest is None or not isinstance(source.type, ir.RankedTensorType) or not _only_moves(op, narrow):
        return None
    reads, writes = nest.loops(0), nest.loops(1)
    if len(writes) != nest.count or set(writes) != set(range(nest.count)):
        return None
    moves = {axis: writes.index(reads[axis]) for axis in _long(source) if reads[axis] is not None}
    return (source, moves) if len(set(moves.values())) == len(_long(source)) else None


def _trace(value: ir.Value, narrow: Collection[str]) -> View:
    axes: list[int | None] = [axis if size != 1 else None for axis, size in enumerate(_shape(value))]
    while (moved := step(value, narrow)) is not None:
        value, origins = moved[0], {new: old for old, new in moved[1].items()}
        axes = [None if axis is None else origins.get(axis) for axis in axes]
    return View(value, tuple(axes))


class Constants:
    """The tensors of the public functions that are computed from literals alone."""

    def __init__(self, module: ir.Module) -> None:
        literals = [op.result for op in walk(module.operation, "arith.constant")]
        tensors = [value for value in literals if isinstance(value.type, ir.RankedTensorType)]
        halves = sum(_count(value) for value in tensors if str(element(value.type)) in targets.host_family().halves)
        self._narrow = targets.host_family().halves if halves >= _MANY_HALVES else ()
        self.bypassed: dict[ir.Value, None] = {}
        """Broadcasts that a kernel no longer reads, and what is made of them."""
        self._values: set[ir.Value] = set()
        self._reads: dict[ir.Value, list[tuple[ir.Operation, View]]] = defaultdict(list)
        for function in public_functions(module):
            self._values.update(value for value, size in constants.origins(function).items() if size)
            for op in walk(function, "tensor.extract"):
                if op.name == "tensor.extract" and (view := self.view(op.operands[0])):
                    self._reads[view.root] += [(op, view)] * (op.result.type == element(view.root.type))

    def view(self, value: ir.Value) -> View | None:
        plain = isinstance(value.type, ir.RankedTensorType) and value.type.encoding is None
        return view if plain and (view := _trace(value, self._narrow)).root in self._values else None

    def has(self, value: ir.Value) -> bool:
        return value in self._values or self.view(value) is not None

    def forget(self, op: ir.Operation) -> None:
        """Before it is erased."""
        self._values.difference_update(op.results)

    def read_from(self, root: ir.Value, packed: ir.Value, axes: list[int | None], column: int, width: int) -> None:
        """Lets a language model look up its embeddings in the packed weights of its last layer, which are the same.

        `axes` are those of `root` that `packed` has, but for the last, which runs within a panel of `column`.
        """
        if _count(root) < LARGE:
            return
        for op, view in self._reads.pop(root, ()):
            indices = {f"i{axis}": index for axis, index in zip(view.axes, list(op.operands)[1:], strict=True)}
            indices.pop("iNone", None)
            names = ["%zero" if axis is None else "%panel" if axis == column else f"%i{axis}" for axis in axes]
            text = f"""%zero = arith.constant 0 : index
              %width = arith.constant {width} : index
              %panel = arith.divui %i{column}, %width : index
              %lane = arith.remui %i{column}, %width : index
              tensor.extract %packed[{", ".join(names)}, %lane] : {packed.type}"""
            op.result.replace_all_uses_with(splice(op, text, packed=packed, **indices)[0])
            self.forget(op)
            op.erase()

    def drop_unused(self) -> None:
        """Or what a broadcast to a dynamic size reads would be stored for its sake."""
        while self.bypassed:
            value, _ = self.bypassed.popitem()
            if not users(value) and (moved := step(value, self._narrow)) is not None:
                self.bypassed[moved[0]] = None
                ir.OpResult(value).owner.operation.erase()


@contextmanager
def after(value: ir.Value, serving: ir.Operation) -> Iterator[ir.Operation]:
    """An op before which others are inserted as early as they can use `value`."""
    marker = insert(serving, "tensor.empty", [], value.type)
    marker.move_after(ir.OpResult(value).owner)
    yield marker
    marker.erase()
