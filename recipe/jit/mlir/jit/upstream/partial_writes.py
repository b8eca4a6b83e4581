"""Upstream discards the initial value of an output that a generic's body does not read, even where it is not written.

That is so beside a diagonal, between strides, and everywhere if a loop that the output lacks has no turns.
It also takes a vector for the whole of a tensor without a look at the mask, or at the axes along which it is written.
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


def protect_transfers(module: ir.Module) -> None:
    """Hides that such a write starts at 0."""
    for op in walk(module.operation, "vector.transfer_write"):
        type, lanes = op.operands[1].type, ir.VectorType(op.operands[0].type).shape
        if not isinstance(type, ir.RankedTensorType) or not type.rank or not type.has_static_shape:
            continue
        if any(size > count for size, count in zip(type.shape, lanes, strict=False)):
            continue
        axes = ir.AffineMapAttr(op.attributes["permutation_map"]).value.results
        reach = {ir.AffineDimExpr(axis).position: count for axis, count in zip(axes, lanes, strict=False)}
        is_masked = len(op.operands) > 2 + type.rank
        if is_masked or any(size > reach.get(axis, 1) for axis, size in enumerate(type.shape)):
            op.operands[2] = screens.put(op, _MARK, op.operands[2])


def release(module: ir.Module) -> None:
    """Undoes both, once the outputs are buffers."""
    screens.remove(module, _MARK)
