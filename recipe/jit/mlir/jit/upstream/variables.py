"""Bufferization takes a store to a variable for an op that overwrites its operand without reading it.

If the operand is read-only or has a later use, the store gets a new buffer, with nothing in it.
"""

from mlir import ir

from ..core.editing import splice, walk


def copy_stored(module: ir.Module) -> None:
    """A copy of its own is never replaced."""
    for op in walk(module.operation, "ml_program.global_store"):
        value = op.operands[0]
        if isinstance(value.type, ir.RankedTensorType):
            op.operands[0] = splice(op, f"bufferization.alloc_tensor() copy(%x) : {value.type}", x=value)[0]
