"""Whether a loop may see other values than its checks do, if those run before it."""

from mlir import ir

from ...core.editing import body
from . import divisions, views
from .reading import blocks, element, is_buffer, last, operands, owner, parent, width
from .writing import Writer

LOADS = ("memref.load", "vector.load", "vector.transfer_read", "vector.maskedload", "vector.gather", "affine.load")
STORES = ("memref.store", "vector.store", "vector.transfer_write", "vector.maskedstore", "affine.store", "memref.copy")
SCALAR = ("arith.", "math.", "index.", "complex.", "linalg.index", "affine.apply", "tensor.dim", "memref.dim")

_FIRST_INDEX = {"memref.load": 1, "tensor.extract": 1, "memref.store": 2}
_ORIGINS = {"func.func", "memref.alloc", "memref.alloca", "memref.get_global"}


def written(op: ir.Operation) -> list[ir.Value]:
    if not op.name.startswith(("linalg.", *STORES)) or not (buffers := [*filter(is_buffer, operands(op))]):
        return []
    return buffers[-len(last(body(op)).operands) :] if len(op.regions) else buffers[-1:]


def _shares(a: ir.Value, b: ir.Value) -> bool | None:
    """None for two arguments, where the caller decides."""
    origins = [views.origin(value, (*views.VIEWS, "memref.view")) for value in (a, b)]
    kinds = {owner(value).name for value in origins}
    if origins[0] == origins[1] or not kinds <= _ORIGINS:
        return True
    if kinds == {"memref.get_global"}:
        return len({owner(value).attributes["name"] for value in origins}) == 1
    return None if "func.func" in kinds and kinds <= {"func.func", "memref.get_global"} else False


def exposed(
    root: ir.Operation, ops: list[ir.Operation], needed: set[ir.Operation], arguments: set[int]
) -> list[tuple[ir.Operation, list[int]]] | None:
    """The ops in `root`, and their operands, that must be made harmless in case it does.

    The checks read through the `needed` ops and the `arguments` of a linalg body. None if they must stay in `root`.
    """
    reads: list[tuple[ir.Value, ir.Value]] = [(op.operands[0], op.result) for op in needed if op.name in LOADS]
    reads += [(root.operands[number], body(root).arguments[number]) for number in arguments]
    targets = [buffer for op in (root, *ops) for buffer in written(op)]
    unstable: set[ir.Value] = set()
    for buffer, value in reads:
        answers = {_shares(buffer, target) for target in targets if is_buffer(buffer)}
        if True in answers:
            return None
        unstable.update([value] * (None in answers))
    # Two copies of a computation on floats may round differently, above all if one of them runs on a GPU.
    floats = (op for op in needed if op.name.startswith(SCALAR) and op.name != "arith.constant")
    unstable.update(value for op in floats for value in op.results if isinstance(element(value.type), ir.FloatType))
    found = []
    for op in ops if unstable else ():
        positions = [position for position, value in enumerate(operands(op)) if value in unstable]
        if not positions or op.name in ("cf.assert", "linalg.yield"):
            continue
        unstable.update(op.results, *(block.arguments for block in blocks(op)))
        if op.name in _FIRST_INDEX:
            found.append((op, [position for position in positions if position >= _FIRST_INDEX[op.name]]))
        elif op.name in divisions.ALL:
            if not width(op.result.type) or op.name == "math.ipowi":
                return None
            found.append((op, positions))
        elif op.name == "scf.yield":
            # What a loop carries to its next turn was passed over already.
            if parent(op).name != "scf.if" and any(width(op.operands[position].type) for position in positions):
                return None
            unstable.update(parent(op).results)
        elif not op.name.startswith((*SCALAR, "scf.if", "scf.for")) or op.name.endswith((".dim", ".apply")):
            return None
    return found


def disarm(op: ir.Operation, positions: list[int]) -> None:
    """Changes nothing for operands that pass the checks."""
    writer = Writer(op)
    if op.name in _FIRST_INDEX:
        first = _FIRST_INDEX[op.name]
        for position in positions:
            top = writer.arith("subi", writer.size(op.operands[first - 1], position - first), 1)
            op.operands[position] = writer.arith("minui", op.operands[position], top)
        return
    a, b = operands(op)
    fine = writer.compare(b, "ne", 0)
    if op.name not in divisions.UNSIGNED:
        fine = writer.arith("andi", fine, divisions.cannot_overflow(writer, a, b))
    op.operands[1] = writer.select(fine, b, 1)
