"""Write index arithmetic and structured ops before a given op."""

from collections.abc import Sequence
from functools import reduce

from mlir import ir

from ..core.editing import insert


def constant(before: ir.Operation, number: int, type: ir.Type | None = None) -> ir.Value:
    type = ir.IndexType.get() if type is None else type
    return insert(before, "arith.constant", [], type, value=ir.IntegerAttr.get(type, number)).result


def arith(before: ir.Operation, name: str, first: ir.Value, *others: ir.Value | int) -> ir.Value:
    """Folds the values with a binary op."""
    values = [constant(before, value, first.type) if isinstance(value, int) else value for value in others]
    return reduce(lambda a, b: insert(before, f"arith.{name}", [a, b], a.type).result, values, first)


def cast(before: ir.Operation, name: str, value: ir.Value, type: ir.Type) -> ir.Value:
    return value if value.type == type else insert(before, f"arith.{name}", [value], type).result


def less(before: ir.Operation, a: ir.Value, b: ir.Value) -> ir.Value:
    signed_less = ir.IntegerAttr.get(integer(64), 2)
    return insert(before, "arith.cmpi", [a, b], integer(1), predicate=signed_less).result


def integer(bits: int) -> ir.Type:
    return ir.IntegerType.get_signless(bits)


def enter(
    before: ir.Operation, name: str, operands: Sequence[ir.Value], indices: int = 0, /, **attributes: object
) -> tuple[ir.Operation, list[ir.Value]]:
    """A new gpu.launch, scf.for or scf.if without results. Gives its terminator and its block's arguments."""
    regions, where = 1 + (name == "scf.if"), ir.InsertionPoint(before)
    op = ir.Operation.create(name, [], list(operands), attributes, regions=regions, loc=before.location, ip=where)
    block = op.regions[0].blocks.append(*[ir.IndexType.get()] * indices)
    last = "gpu.terminator" if name == "gpu.launch" else "scf.yield"
    return ir.Operation.create(last, loc=before.location, ip=ir.InsertionPoint(block)).operation, list(block.arguments)
