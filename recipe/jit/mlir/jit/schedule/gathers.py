"""Ops that read a tensor at places that they compute, as a resize does. They are fast along an axis that they keep."""

import math

from mlir import ir

from ..core.editing import body, children, producer, replace, walk
from ..core.structured import Structure
from ..core.terms import INTEGER_PREDICATES, known


def _is_counter(value: ir.Value) -> bool:
    op = producer(value)
    if op is not None and op.name == "arith.index_cast" and str(value.type) in ("i64", "index"):
        return _is_counter(op.operands[0])
    return op is not None and op.name == "linalg.index"


def simplify(module: ir.Module) -> None:
    """torch-mlir counts a negative index from the end, even where it is a loop's counter."""
    for op in walk(module.operation, "arith.select"):
        test = producer(op.operands[0])
        if test is not None and test.name == "arith.cmpi" and known(test.operands[1]) == 0:
            predicate = INTEGER_PREDICATES[ir.IntegerAttr(test.attributes["predicate"]).value]
            if predicate == "slt" and _is_counter(test.operands[0]):
                replace(op, [op.operands[2]])


def is_scattered(op: ir.Operation) -> bool:
    """Whether a generic reads by it, and not along the tensor's rows. It then loses nothing by another order."""
    inside = op.name == "tensor.extract" and op.parent is not None and op.parent.name == "linalg.generic"
    return inside and not _is_counter(op.operands[len(op.operands) - 1])


def permute(read: ir.Operation, axes: list[int]) -> None:
    indices = list(read.operands)[1:]
    for position, axis in enumerate(axes, 1):
        read.operands[position] = indices[axis]


def order(generic: ir.Operation, nest: Structure, least: int) -> list[int]:
    """The loops in the order of the largest tensor that the body reads, if that has more than `least` elements."""
    arguments = zip(body(generic).arguments, nest.indices, strict=True)
    loops: dict[ir.Value, set[int]] = {x: {n for index in indices for n in index or ()} for x, indices in arguments}
    found: list[int] = []
    for op in children(body(generic)):
        own = {ir.IntegerAttr(op.attributes["dim"]).value} if op.name == "linalg.index" else set()
        loops.update(dict.fromkeys(op.results, own.union(*(loops.get(value, ()) for value in op.operands))))
        if op.name == "tensor.extract":
            table, *indices = op.operands
            if (type := ir.ShapedType(table.type)).has_static_shape and (size := math.prod(type.shape)) > least:
                least, found = size, [n for index in indices for n in sorted(loops.get(index, ()))]
    return found and [n for n in range(nest.count) if n not in found and nest.size(n) == 1] + found
