"""Unrolling a read takes an insertion into its vector for an insertion of its vector."""

from mlir import ir

from ..core.editing import producer, walk
from . import screens

_MARK = "jit.read"


def protect(module: ir.Module) -> None:
    for op in walk(module.operation, "vector.insert"):
        source = producer(op.operands[1])
        if op.name == "vector.insert" and source is not None and source.name in ("vector.transfer_read", "vector.mask"):
            op.operands[1] = screens.put(op, _MARK, op.operands[1])


def release(module: ir.Module) -> None:
    screens.remove(module, _MARK)
