"""Store each intermediate tensor in the order of the largest tensor that it is computed from.

A network written with its channels first then runs with its channels last, from one convolution to the next.
"""

import math

from mlir import ir

from ..core.editing import insert, producer, walk
from ..core.indices import numbers
from ..core.structured import Structure, copy, maps_of, structure
from . import gathers

_Parts = dict[ir.Value, tuple[ir.Value, list[int]]]
"""Each part of a concatenation that is turned back for it, with the tensor that is stored and the axes of that."""


def _permuted(value: ir.Value, axes: list[int]) -> ir.Type:
    type = ir.ShapedType(value.type)
    return ir.RankedTensorType.get([type.shape[axis] for axis in axes], type.element_type)


def _permute_map(op: ir.Operation, operand: int, axes: list[int]) -> None:
    maps = maps_of(op)
    old = maps[operand]
    maps[operand] = ir.AffineMap.get(old.n_dims, 0, [old.results[axis] for axis in axes])
    op.attributes["indexing_maps"] = ir.ArrayAttr.get([ir.AffineMapAttr.get(map) for map in maps])


def _is_static_concatenation(op: ir.Operation) -> bool:
    types = (ir.RankedTensorType(value.type) for value in (*op.operands, *op.results))
    return op.name == "tensor.concat" and all(type.has_static_shape and type.encoding is None for type in types)


def _transposed(before: ir.Operation, value: ir.Value, axes: list[int]) -> ir.Value:
    return copy(before, value, insert(before, "tensor.empty", [], _permuted(value, axes)).result, axes)


def _is_free(value: ir.Value) -> bool:
    """Whether every user could read it in another order."""
    for use in value.uses:
        op = use.owner.operation
        if op.name == "tensor.pad":
            uniform = not any(list(argument.uses) for argument in op.regions[0].blocks[0].arguments)
            static = len(op.operands) == 1 and ir.ShapedType(op.result.type).has_static_shape
            if not (uniform and static and _is_free(op.result)):
                return False
        elif _is_static_concatenation(op) or gathers.is_scattered(op):
            continue
        elif op.name != "linalg.generic" or use.operand_number >= len(op.operands) - len(op.results):
            return False
    return True


def _permute(value: ir.Value, axes: list[int], parts: _Parts) -> None:
    value.set_type(_permuted(value, axes))
    for op, operand in [(use.owner.operation, use.operand_number) for use in value.uses]:
        if op.name == "tensor.pad":
            for name in ("static_low", "static_high"):
                amounts = numbers(op, name)
                op.attributes[name] = ir.DenseI64ArrayAttr.get([amounts[axis] for axis in axes])
            _permute(op.result, axes, parts)
        elif op.name == "tensor.concat":
            op.operands[operand] = back = _transposed(op, value, [axes.index(axis) for axis in sorted(axes)])
            parts[back] = value, axes
        elif op.name == "tensor.extract":
            gathers.permute(op, axes)
        else:
            _permute_map(op, operand, axes)


def _concatenate(op: ir.Operation, parts: _Parts) -> None:
    """In the order of the largest part that has been given another, if the users allow."""
    known = [value for value in op.operands if value in parts]
    if not known or not _is_free(op.result):
        return
    _, axes = parts[max(known, key=lambda value: math.prod(ir.ShapedType(value.type).shape))]
    for position, value in enumerate(list(op.operands)):
        stored, order = parts.get(value, (value, None))
        op.operands[position] = stored if order == axes else _transposed(op, value, axes)
    old = ir.IntegerAttr(op.attributes["dim"])
    op.attributes["dim"] = ir.IntegerAttr.get(old.type, axes.index(old.value))
    _permute(op.result, axes, parts)


def _start(op: ir.Operation, axes: list[int]) -> ir.Value:
    """The op's initial value, permuted."""
    old = op.operands[len(op.operands) - 1]
    empty = insert(op, "tensor.empty", [], _permuted(old, axes)).result
    if (source := producer(old)) is not None and source.name == "tensor.empty":
        return empty
    return copy(op, old, empty, axes)


def _order(op: ir.Operation, nest: Structure) -> list[int]:
    """The loops along the axes of the largest tensor that the op reads."""
    sizes = [math.prod(n or 0 for n in shape) for shape in nest.shapes[:-1]]
    largest = nest.indices[sizes.index(max(sizes))] if sizes else []
    return gathers.order(op, nest, max(sizes, default=0)) or [loop for index in largest for loop in index or ()]


def propagate(module: ir.Module) -> None:
    parts: _Parts = {}
    for op in walk(module.operation, "linalg.generic", "tensor.concat"):
        if op.name == "tensor.concat":
            _concatenate(op, parts)
            continue
        nest = structure(op)
        if nest is None or len(op.results) != 1 or any(None in shape for shape in nest.shapes):
            continue
        order, loops = _order(op, nest), nest.loops(-1)
        if not all(loop in order for loop in loops):
            continue
        axes = sorted(range(len(loops)), key=lambda axis: order.index(loops[axis] or 0))
        if axes != sorted(axes) and _is_free(op.result):
            op.operands[len(op.operands) - 1] = _start(op, axes)
            _permute_map(op, -1, axes)
            _permute(op.result, axes, parts)
