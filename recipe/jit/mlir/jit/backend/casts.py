"""Bufferization takes a slice with dynamic strides for a row-major buffer, which it is not."""

from mlir import ir

from ..core.editing import insert, replace, walk
from ..core.indices import dynamic_sizes
from ..core.signature import is_row_major

_OWN = "jit.own"


def mark(module: ir.Module) -> None:
    """The source's own casts are its author's promise."""
    for op in walk(module.operation, "memref.cast"):
        op.attributes[_OWN] = ir.UnitAttr.get()


def copy(module: ir.Module) -> None:
    for op in walk(module.operation, "memref.cast"):
        source, type = op.operands[0], op.result.type
        if _OWN in op.attributes or not (isinstance(source.type, ir.MemRefType) and isinstance(type, ir.MemRefType)):
            continue
        if is_row_major(source.type) or not is_row_major(type):
            continue
        if not any(map(type.is_dynamic_dim, range(1, type.rank))):
            continue  # then the strides are static, and were compared
        sizes = dynamic_sizes(op, source)
        dense = insert(op, "memref.alloc", sizes, type, operandSegmentSizes=ir.DenseI32ArrayAttr.get([len(sizes), 0]))
        insert(op, "memref.copy", [source, dense.result])
        replace(op, [dense.result])
