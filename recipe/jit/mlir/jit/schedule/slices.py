"""Compute a value where it is to be inserted, as in its padding or a concatenation, instead of copying it there."""

import math
from collections.abc import Callable

from mlir import ir

from ..core.editing import captures, children, clone, insert, producer, replace, splice, users, walk
from ..core.structured import filler, overwrites

_CHEAP = ("arith.constant", "tensor.empty", "linalg.generic")
_MOST_PARTS = 16  # see upstream/alias_sets.py
_SHORT = 16  # elements of a row below which a part is better computed in one piece


def _overwrites(op: ir.Operation) -> bool:
    return op.name == "linalg.generic" and len(op.results) == 1 and overwrites(op)


def _made_before(value: ir.Value, op: ir.Operation, earlier: Callable[[ir.Value], bool]) -> ir.Value | None:
    """`value` if it is there before `op`, or else a copy if it is only a constant or a tensor filled with one."""
    if earlier(value):
        return value
    source = producer(value)
    if source is None or source.name not in _CHEAP or len(source.results) != 1:
        return None
    if source.name == "linalg.generic" and filler(source) is None:
        return None
    used = captures(source)
    mapping = {each: copy for each in used if (copy := _made_before(each, op, earlier)) is not None}
    return clone(source, op, mapping).result if len(mapping) == len(used) else None


def _needs_no_check(insertion: ir.Operation) -> bool:
    return len(insertion.operands) == 2 and ir.ShapedType(insertion.result.type).has_static_shape


def place(module: ir.Module) -> None:
    for parent in walk(module.operation, "func.func", "scf.for"):
        for block in parent.regions[0]:
            _split_concatenations(block)
            _place(block, parent.name != "func.func")


def _split_concatenations(block: ir.Block) -> None:
    """Inserts each part that nothing else uses as soon as it is computed, and the other parts last."""
    ops = children(block)
    positions: dict[ir.Value, int] = {value: position for position, op in enumerate(ops) for value in op.results}
    for op in [op for op in ops if op.name == "tensor.concat" and len(op.operands) <= _MOST_PARTS]:
        types = [ir.RankedTensorType(value.type) for value in (*op.operands, op.result)]
        if not all(type.has_static_shape and type.encoding is None and all(type.shape) for type in types):
            continue
        axis, parts = ir.IntegerAttr(op.attributes["dim"]).value, list(op.operands)
        own = {
            n: source
            for n, part in enumerate(parts)
            if part in positions and len(users(part)) == 1 and math.prod(types[n].shape[axis:]) >= _SHORT
            if (source := producer(part)) is not None and _overwrites(source)
        }
        if not own:
            continue
        order = sorted(own, key=lambda n: positions[parts[n]])
        whole: ir.Value = insert(own[order[0]], "tensor.empty", [], types[-1]).result
        for n in order + [n for n in range(len(parts)) if n not in own]:
            offsets = [sum(type.shape[axis] for type in types[:n]) * (at == axis) for at in range(types[n].rank)]
            text = f"tensor.insert_slice %x into %y {offsets} {types[n].shape} {[1] * len(offsets)}"
            (whole,) = splice(op, f"{text} : {types[n]} into {types[-1]}", x=parts[n], y=whole)
            if n in own:
                ir.OpResult(whole).owner.move_after(own[n])
        replace(op, [whole])


def _place(block: ir.Block, in_loop: bool) -> None:
    positions: dict[ir.Value, int] = dict.fromkeys(block.arguments, -1)
    if in_loop:
        own = {value for op in children(block) for value in op.results}
        used = (value for op in children(block) if op.name == "tensor.insert_slice" for value in op.operands)
        positions.update((value, -1) for value in used if value not in own)
    placed, moved, assertion = set(), set(), -1
    for position, op in enumerate(children(block)):
        assertion = position if op.name == "cf.assert" else assertion
        if op.name == "tensor.insert_slice" and (part := op.operands[0]) in positions and part not in placed:
            source = producer(part)
            # In a loop, a part that lives on could cost a copy of the whole in each turn.
            free = not in_loop or (positions[part] >= 0 and len(users(part)) == 1)
            checked = assertion < positions[part] or _needs_no_check(op)  # by the time that the part is computed
            if free and checked and source is not None and _overwrites(source):

                def earlier(value: ir.Value, limit: int = positions[part]) -> bool:
                    return positions.get(value, limit) < limit

                found = [_made_before(value, source, earlier) for value in list(op.operands)[1:]]
                moved.add(op.operands[1])
                if all(value is not None for value in found):
                    _redirect(source, op, [value for value in found if value is not None])
                    placed.add(part)
        positions.update(dict.fromkeys(op.results, position))
    # Or bufferization would keep a fill that has been made again earlier.
    for value in moved:
        if not users(value) and (fill := producer(value)) is not None and fill.name == "linalg.generic":
            fill.erase()


def _redirect(source: ir.Operation, insertion: ir.Operation, operands: list[ir.Value]) -> None:
    attributes = {f"static_{name}": insertion.attributes[f"static_{name}"] for name in ("offsets", "sizes", "strides")}
    counts = list(ir.DenseI32ArrayAttr(insertion.attributes["operandSegmentSizes"]))
    attributes["operandSegmentSizes"] = ir.DenseI32ArrayAttr.get(counts[1:])
    window = insert(source, "tensor.extract_slice", operands, source.result.type, **attributes)
    source.operands[len(source.operands) - 1] = window.result
    for position, value in enumerate(operands, 1):
        insertion.operands[position] = value
