"""Run each assertion as soon as its condition is known.

Canonicalization carries a static size back from an op to those that make its operands. They would then run with that
size, and leave their arrays, before the assertion that guards the later op.
"""

from mlir import ir

from ...core.editing import children, producer, walk
from ...core.terms import known
from ..sizes import PREFIX

_START = -1
_DIVISIONS = ("arith.div", "arith.rem", "arith.ceildiv", "arith.floordiv")


def advance(module: ir.Module) -> None:
    blocks = {op.parent: None for op in walk(module.operation, "cf.assert") if op.parent is not None}
    for block in (block for owner in blocks for region in owner.regions for block in region):
        ops = children(block)
        if any(map(_makes_tensors, ops)):
            _advance(ops)


def _makes_tensors(op: ir.Operation) -> bool:
    return any(isinstance(type, ir.RankedTensorType) for type in op.results.types)


def _cannot_trap(op: ir.Operation) -> bool:
    if op.name in ("tensor.dim", "memref.dim"):
        return known(op.operands[1]) is not None and ir.ShapedType(op.operands[0].type).has_rank
    if op.name.startswith(_DIVISIONS):
        return (known(op.operands[1]) or 0) > 0
    return op.name.startswith(("arith.", "affine.apply", "affine.min", "affine.max")) and not _makes_tensors(op)


def _is_of_sizes(assertion: ir.Operation) -> bool:
    return ir.StringAttr(assertion.attributes["msg"]).value_bytes.startswith(PREFIX.encode())


def _advance(ops: list[ir.Operation]) -> None:
    # For each op, the last one that must stay before it.
    floors: dict[ir.Operation | None, int] = {}
    movable, effect = set(), _START
    for number, op in enumerate(ops):
        if op.name == "cf.assert" or _cannot_trap(op):
            movable.add(op)
            floors[op] = max((floors.get(producer(value), _START) for value in op.operands), default=_START)
            if op.name == "cf.assert" and not _is_of_sizes(op):
                floors[op] = max(floors[op], effect)  # the source's own assertion follows what it has done so far
        else:
            floors[op] = number
            effect = effect if op.name.startswith(("tensor.", "linalg.")) and len(op.results) else number
    needed: set[ir.Operation | None] = set()
    for op in reversed(ops):
        if op in movable and (op.name == "cf.assert" or op in needed):
            needed.update([op, *map(producer, op.operands)])
    last: dict[int, ir.Operation] = {}
    for op in ops:
        if op in movable and op in needed:
            floor = floors[op]
            if floor in last or floor != _START:
                op.move_after(last.get(floor, ops[floor]))
            elif op != ops[0]:
                op.move_before(ops[0])
            last[floor] = op
