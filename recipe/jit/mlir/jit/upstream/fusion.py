"""Upstream's elementwise fusion, kept from the producers that it would get wrong or make slower.

The pass takes no options, but it leaves alone a producer that has a second use. So those get one while it runs.
"""

from mlir import ir

from ..core.editing import body, children, insert, replace, users, walk
from ..core.steps import Lowering
from ..core.structured import RESHAPES, is_pure, is_read, maps_of, reductions, structure
from . import partial_writes, screens

_USE, _MARK = "bufferization.dealloc_tensor", "jit.apart"  # an op on any tensor that is never taken for dead
_FREE = ("arith.constant", "linalg.")
_SLOW = ("math.", "complex.", "arith.div", "arith.rem", "tensor.extract")
_MOST_WORK = 256  # each step of the pass copies the whole body, so a long chain takes it quadratic time


def fuse(lowering: Lowering) -> None:
    """Fuses generic ops, and then canonicalizes and eliminates common subexpressions."""
    partial_writes.protect(lowering.module)
    keep_apart(lowering.module)
    hide_signed_constants(lowering.module)
    lowering.passes("Fuse elementwise ops", "linalg-fuse-elementwise-ops")
    screens.remove(lowering.module, _MARK)
    for op in lowering.find(_USE):
        if _MARK in op.attributes:
            op.erase()
    lowering.passes("Simplify", "canonicalize, cse")


def keep_apart(module: ir.Module) -> None:
    # For each value, the ops that fusing it would bring along, and their work.
    groups: dict[ir.Value, dict[ir.Operation, int]] = {}
    for op in walk(module.operation, "linalg.generic", "tensor.pad", *RESHAPES):
        if op.name == "tensor.pad":
            if not _is_plain_pad(op):
                _use(op.operands[0], op)
                _use(op.result, op)
            continue
        group = {inner: work for value in op.operands for inner, work in groups.get(value, {}).items()}
        if op.name == "linalg.generic":
            if not len(op.results) or reductions(op):
                continue
            group[op] = _work(op)
        work, movable = sum(group.values()), op.name in RESHAPES or _is_movable(op)
        for value in op.results:
            if not movable or work > _MOST_WORK or (work > 1 and _is_repeated(op, value)):
                _use(value, op)
            elif not _is_stored(value):
                groups[value] = group


def hide_signed_constants(module: ir.Module) -> None:
    """The pass would make a scalar constant of a splat, and that cannot be of a signed or unsigned type."""
    for op in walk(module.operation, "arith.constant"):
        type = op.result.type
        element = type.element_type if isinstance(type, ir.RankedTensorType) else None
        if isinstance(element, ir.IntegerType) and not element.is_signless:
            replace(op, [screens.put(op, _MARK, op.clone(ir.InsertionPoint(op)).result)])


def _use(value: ir.Value, after: ir.Operation) -> None:
    if users(value):
        insert(after, _USE, [value], **{_MARK: ir.UnitAttr.get()}).move_after(after)


def _is_plain_pad(op: ir.Operation) -> bool:
    """Moving a reshape across any other crashes on a computed padding value, or uses a size before it is defined."""
    return len(op.operands) == 1 == len(children(body(op))) and ir.ShapedType(op.result.type).has_static_shape


def _is_movable(op: ir.Operation) -> bool:
    """Whether each element of its results can be computed anywhere, from its inputs alone."""
    maps = maps_of(op)
    written = range(len(maps) - len(op.results), len(maps))
    return is_pure(op) and all(maps[n].is_permutation and not is_read(op, n) for n in written)


def _work(op: ir.Operation) -> int:
    names = [inner.name for inner in walk(op)]
    return sum(2 if name.startswith(_SLOW) else 1 for name in names if not name.startswith(_FREE))


def _is_repeated(op: ir.Operation, value: ir.Value) -> bool:
    """Whether a consumer would compute an element more than once."""
    for use in value.uses:
        user = use.owner.operation
        if user.name != "linalg.generic" or (nest := structure(user)) is None:
            continue
        loops = nest.loops(use.operand_number)
        if user.parent != op.parent or any(n not in loops and nest.size(n) != 1 for n in range(nest.count)):
            return True
    return False


def _is_stored(value: ir.Value) -> bool:
    """Whether it has consumers that can never become one."""
    consumers = {user for user in users(value) if user.name != "tensor.dim"}
    return len(consumers) > 1 and any(user.name != "linalg.generic" or reductions(user) for user in consumers)
