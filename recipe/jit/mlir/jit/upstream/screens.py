"""An op that gives its first operand, and that no pass sees through: a cast with a second operand is not folded."""

from mlir import ir

from ..core.editing import insert, replace, walk

_CAST = "builtin.unrealized_conversion_cast"


def put(before: ir.Operation, mark: str, value: ir.Value, also: ir.Value | None = None) -> ir.Value:
    """The op seems to use `also`."""
    operands = [value, value if also is None else also]
    return insert(before, _CAST, operands, value.type, **{mark: ir.UnitAttr.get()}).result


def remove(module: ir.Module, mark: str) -> None:
    for op in walk(module.operation, _CAST):
        if mark in op.attributes:
            replace(op, [op.operands[0]])
