"""A tensor that views a memref changes with it. Kernels and fusion put off an op's work until its result is used.

So an op gets a copy of such a tensor if memory may be written or freed in between.
"""

from mlir import ir

from ..core.editing import producer, splice, users, walk
from ..core.structured import RESHAPES, is_read

_VIEWS = (*RESHAPES, "tensor.extract_slice", "tensor.cast")
_READERS = ("linalg.generic", "tensor.pad", "tensor.concat", "tensor.insert_slice")


def _views_memory(value: ir.Value) -> bool:
    while (op := producer(value)) is not None and op.name in _VIEWS:
        value = op.operands[0]
    return op is not None and op.name == "bufferization.to_tensor"


def _may_write(op: ir.Operation) -> bool:
    if op.name.startswith(("func.call", "llvm.call", "llvm.store", "memref.realloc")) or "atomic" in op.name:
        return True
    buffers = (isinstance(value.type, ir.MemRefType | ir.UnrankedMemRefType) for value in op.operands)
    return not len(op.results) and any(buffers)


def take(module: ir.Module) -> None:
    if not walk(module.operation, "bufferization.to_tensor"):
        return
    ops = walk(module.operation)
    places = {op: place for place, op in enumerate(ops)}
    latest: dict[ir.Operation, int] = {}  # the last place to which an op's work may move
    write = len(ops)  # the place of the next op that may write
    for op in reversed(ops):
        tensors = [value for value in op.results if isinstance(value.type, ir.RankedTensorType)]
        if op.name.startswith(("linalg.", "tensor.")) and tensors:
            latest[op] = max([places[op], *(latest.get(user, 0) for value in tensors for user in users(value))])
        if op.name in _READERS and latest.get(op, 0) > write:
            for position, value in enumerate(op.operands):
                if _views_memory(value) and (op.name != "linalg.generic" or is_read(op, position)):
                    text = f"bufferization.alloc_tensor() copy(%x) : {value.type}"
                    op.operands[position] = splice(op, text, x=value)[0]
        if _may_write(op):
            write = places[op]
