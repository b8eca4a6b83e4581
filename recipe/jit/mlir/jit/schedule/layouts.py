"""Store each intermediate tensor in the order of the largest tensor that it is computed from.

A network written with its channels first then runs with its channels last, from one convolution to the next.
"""

import math

from mlir import ir

from ..core.editing import insert, producer, walk
from ..core.indices import numbers
from ..core.structured import copy, maps_of, structure


def _permuted(value: ir.Value, axes: list[int]) -> ir.Type:
    type = ir.ShapedType(value.type)
    return ir.RankedTensorType.get([type.shape[axis] for axis in axes], type.element_type)


def _permute_map(op: ir.Operation, operand: int, axes: list[int]) -> None:
    maps = maps_of(op)
    old = maps[operand]
    maps[operand] = ir.AffineMap.get(old.n_dims, 0, [old.results[axis] for axis in axes])
    op.attributes["indexing_maps"] = ir.ArrayAttr.get([ir.AffineMapAttr.get(map) for map in maps])


def _is_free(value: ir.Value) -> bool:
    """Whether every user could read it in another order."""
    for use in value.uses:
        op = use.owner.operation
        if op.name == "tensor.pad":
            uniform = not any(list(argument.uses) for argument in op.regions[0].blocks[0].arguments)
            static = len(op.operands) == 1 and ir.ShapedType(op.result.type).has_static_shape
            if not (uniform and static and _is_free(op.result)):
                return False
        elif op.name != "linalg.generic" or use.operand_number >= len(op.operands) - len(op.results):
            return False
    return True


def _permute(value: ir.Value, axes: list[int]) -> None:
    value.set_type(_permuted(value, axes))
    for use in value.uses:
        op = use.owner.operation
        if op.name == "tensor.pad":
            for name in ("static_low", "static_high"):
                amounts = numbers(op, name)
                op.attributes[name] = ir.DenseI64ArrayAttr.get([amounts[axis] for axis in axes])
            _permute(op.result, axes)
        else:
            _permute_map(op, use.operand_number, axes)


def _start(op: ir.Operation, axes: list[int]) -> ir.Value:
    """The op's initial value, permuted."""
    old = op.operands[len(op.operands) - 1]
    empty = insert(op, "tensor.empty", [], _permuted(old, axes)).result
    if (source := producer(old)) is not None and source.name == "tensor.empty":
        return empty
    return copy(op, old, empty, axes)


def propagate(module: ir.Module) -> None:
    for op in walk(module.operation, "linalg.generic"):
        nest = structure(op)
        if nest is None or len(op.results) != 1 or len(op.operands) < 2 or any(None in shape for shape in nest.shapes):
            continue
        largest = max(range(len(nest.shapes) - 1), key=lambda operand: math.prod(n or 0 for n in nest.shapes[operand]))
        order, loops = [loop for index in nest.indices[largest] for loop in index or ()], nest.loops(-1)
        if not all(loop in order for loop in loops):
            continue
        axes = sorted(range(len(loops)), key=lambda axis: order.index(loops[axis] or 0))
        if axes != sorted(axes) and _is_free(op.result):
            op.operands[len(op.operands) - 1] = _start(op, axes)
            _permute_map(op, -1, axes)
            _permute(op.result, axes)
