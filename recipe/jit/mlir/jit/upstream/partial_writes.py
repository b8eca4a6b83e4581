"""Upstream discards the initial value of an output that a generic's body does not read, even where it is not written.

That is so beside a diagonal, between strides, and everywhere if a loop that the output lacks has no turns.
"""

from mlir import ir

from ..core.editing import body, children, walk
from ..core.structured import Structure, is_read, structure
from . import screens

_MARK = "jit.keeps"


def protect(module: ir.Module) -> None:
    """Makes such a body seem to read the old element."""
    for op in walk(module.operation, "linalg.generic"):
        if any(isinstance(v.type, ir.RankedTensorType) and v.type.encoding is not None for v in op.operands):
            continue  # the sparsifier must understand every op in the body
        for result, operand in enumerate(range(len(op.operands) - len(op.results), len(op.operands))):
            if not is_read(op, operand) and (nest := structure(op)) and not _covers(nest, operand):
                end, old = children(body(op))[-1], body(op).arguments[operand]
                end.operands[result] = screens.put(end, _MARK, end.operands[result], old)


def _covers(nest: Structure, operand: int) -> bool:
    loops = [loop for loop, size in zip(nest.loops(operand), nest.shapes[operand], strict=True) if size != 1]
    distinct = None not in loops and len(set(loops)) == len(loops)
    return distinct and all(nest.size(loop) for loop in range(nest.count) if loop not in loops)


def release(module: ir.Module) -> None:
    """Undoes `protect`, once the outputs are buffers."""
    screens.remove(module, _MARK)
