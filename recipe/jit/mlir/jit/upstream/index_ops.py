"""Ops on `index` whose folds or lowerings can take a checked value out of its range, or trap on it."""

from mlir import ir

from ..core.editing import insert, replace, users, walk

_CASTS = ("arith.index_cast", "arith.index_castui")


def keep_truncations(module: ir.Module) -> None:
    """A cast of an index to a narrow integer, and back, is folded to the index itself."""
    wide = ir.IntegerType.get_signless(64)
    for op in walk(module.operation, *_CASTS):
        type = op.result.type
        if not isinstance(type, ir.IntegerType) or type.width >= 64:
            continue
        # Fusion may yet bring the two casts together, but only a counter's, and that fits 32 bits.
        if type.width < 32 or any(user.name in _CASTS for user in users(op.result)):
            whole = insert(op, op.name, [op.operands[0]], wide)
            replace(op, insert(op, "arith.trunci", [whole.result], type).results)


def round_with_arith(module: ir.Module) -> None:
    """The index dialect rounds by dividing a neighbour of the dividend, which may be the least number."""
    for op in walk(module.operation, "index.ceildivs", "index.floordivs"):
        replace(op, insert(op, f"arith.{op.name.partition('.')[2]}i", list(op.operands), op.result.type).results)
