"""Compute a value where it is to be inserted, such as inside its padding, instead of copying it there."""

from collections.abc import Callable

from mlir import ir

from ..core.editing import body, captures, children, clone, insert, producer, users, walk
from ..core.structured import outputs, structure

_CHEAP = ("arith.constant", "tensor.empty", "linalg.generic")


def _overwrites(op: ir.Operation) -> bool:
    """Whether `op` is a generic that sets all of its one result, whatever that held."""
    if op.name != "linalg.generic" or len(op.results) != 1 or users(list(body(op).arguments)[-1]):
        return False
    nest = structure(op)
    return nest is not None and nest.loops(-1) == list(range(nest.count))


def _made_before(value: ir.Value, op: ir.Operation, earlier: Callable[[ir.Value], bool]) -> ir.Value | None:
    """`value` if it is there before `op`, or else a copy if it is only a constant or a tensor filled with one."""
    if earlier(value):
        return value
    source = producer(value)
    if source is None or source.name not in _CHEAP or len(source.results) != 1:
        return None
    used = captures(source)
    if source.name == "linalg.generic" and any(each not in outputs(source) for each in used if _is_tensor(each)):
        return None
    mapping = {each: copy for each in used if (copy := _made_before(each, op, earlier)) is not None}
    return clone(source, op, mapping).result if len(mapping) == len(used) else None


def _is_tensor(value: ir.Value) -> bool:
    return isinstance(value.type, ir.RankedTensorType)


def place(module: ir.Module) -> None:
    for function in walk(module.operation, "func.func"):
        for block in function.regions[0]:
            _place(block)


def _place(block: ir.Block) -> None:
    positions: dict[ir.Value, int] = dict.fromkeys(block.arguments, -1)
    placed = set()
    for position, op in enumerate(children(block)):
        if op.name == "tensor.insert_slice" and (part := op.operands[0]) in positions and part not in placed:
            source = producer(part)
            if source is not None and _overwrites(source):

                def earlier(value: ir.Value, limit: int = positions[part]) -> bool:
                    return positions.get(value, limit) < limit

                found = [_made_before(value, source, earlier) for value in list(op.operands)[1:]]
                if all(value is not None for value in found):
                    _redirect(source, op, [value for value in found if value is not None])
                    placed.add(part)
        positions.update(dict.fromkeys(op.results, position))


def _redirect(source: ir.Operation, insertion: ir.Operation, operands: list[ir.Value]) -> None:
    attributes = {f"static_{name}": insertion.attributes[f"static_{name}"] for name in ("offsets", "sizes", "strides")}
    counts = list(ir.DenseI32ArrayAttr(insertion.attributes["operandSegmentSizes"]))
    attributes["operandSegmentSizes"] = ir.DenseI32ArrayAttr.get(counts[1:])
    window = insert(source, "tensor.extract_slice", operands, source.result.type, **attributes)
    source.operands[len(source.operands) - 1] = window.result
    for position, value in enumerate(operands, 1):
        insertion.operands[position] = value
