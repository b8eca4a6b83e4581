"""Check the room on the stack before recursion and allocas use it (see runtime/stack.mlir)."""

from mlir import ir

from ..core.editing import body, insert, walk
from ..importers.limits import size_of
from .building import call, constant, first, literal, pointer, widen, word

RESERVE = "jit.reserve"

_UNCHECKED = 1 << 13  # bytes of each frame, which the margin below the floor has room for
_DYNAMIC = -(1 << 31)  # marks an index of llvm.getelementptr as an operand


def add(function: ir.Operation, recursive: bool) -> None:
    allocas = walk(function, "llvm.alloca")
    if not (allocas or recursive):
        return
    room, fixed, checked = _UNCHECKED, [], []
    for op in allocas:
        count = literal(op.operands[0])
        at_entry = ir.InsertionPoint(op).block == body(function)
        if at_entry and count is not None and 0 <= (size := count * size_of(_element(op))) <= room:
            room -= size
            fixed.append(op)
        else:
            checked.append(op)
    if not (checked or recursive):
        return
    # A check ends the entry block, and only an alloca in that block can become a register.
    start = insert(first(function), "llvm.mlir.zero", [], pointer())
    for op in fixed:
        op.operands[0] = constant(start, literal(op.operands[0]) or 0, op.operands[0].type)
        op.move_before(start)
    if recursive:
        call(start, RESERVE, [constant(start, 0)] * 2)
    for op in checked:
        null = insert(op, "llvm.mlir.zero", [], pointer()).result
        layout = {"elem_type": op.attributes["elem_type"], "rawConstantIndices": ir.DenseI32ArrayAttr.get([_DYNAMIC])}
        second = insert(op, "llvm.getelementptr", [null, constant(op, 1)], pointer(), **layout).result
        call(op, RESERVE, [widen(op, op.operands[0]), insert(op, "llvm.ptrtoint", [second], word()).result])


def _element(alloca: ir.Operation) -> ir.Type:
    return ir.TypeAttr(alloca.attributes["elem_type"]).value
