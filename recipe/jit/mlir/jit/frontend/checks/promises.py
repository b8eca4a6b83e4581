"""Rewrite the ops that count on something that no check can tell: room on the stack, and alignment."""

import math

from mlir import ir

from ...core.editing import attributes_of, insert, replace, walk
from .reading import byte_size, depth, element, operands, parent, static_shape

_MOST_STACK = 1 << 16
"""Bytes of a function's buffers. A thread's whole stack may have only a few times that."""

_SEQUENTIAL = ("scf.for", "scf.while", "scf.if", "scf.execute_region", "scf.index_switch", "affine.for", "affine.if")


def withdraw(function: ir.Operation) -> None:
    room = _MOST_STACK
    for op in walk(function, "memref.", "vector."):
        if "alignment" in op.attributes and not op.name.startswith("memref.alloc"):
            del op.attributes["alignment"]
        if op.name == "memref.assume_alignment":
            replace(op, operands(op))
        elif op.name == "memref.alloca" and not _is_in_kernel(op):
            size = math.prod(static_shape(op.result)) * byte_size(element(op.result.type))
            if operands(op) or size > room:
                replace(op, insert(op, "memref.alloc", operands(op), op.result.type, **attributes_of(op)).results)
            else:
                room -= size
                _leave_loops(op)


def _is_in_kernel(op: ir.Operation) -> bool:
    return depth(op) > 0 and (op.name.startswith("gpu.") or _is_in_kernel(parent(op)))


def _leave_loops(op: ir.Operation) -> None:
    """Lowered loops give nothing back to the stack until their function returns."""
    outer = op
    while parent(outer).name in _SEQUENTIAL:
        outer = parent(outer)
    if parent(outer).name == "func.func":
        outer = parent(outer).regions[0].blocks[0].operations[0].operation
    if outer != op:
        op.move_before(outer)
