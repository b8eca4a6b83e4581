"""Small tools for the LLVM dialect."""

from collections.abc import Sequence

from mlir import ir

from ..core.editing import body, callee, insert, producer


def pointer() -> ir.Type:
    return ir.Type.parse("!llvm.ptr")


def word() -> ir.Type:
    return ir.IntegerType.get_signless(64)


def first(function: ir.Operation) -> ir.Operation:
    return body(function).operations[0].operation


def referent(op: ir.Operation) -> str:
    """The symbol that `op` calls or takes the address of, or nothing."""
    taken = op.name == "llvm.mlir.addressof"
    return str(ir.FlatSymbolRefAttr(op.attributes["global_name"]).value) if taken else callee(op)


def address(before: ir.Operation, name: str) -> ir.Value:
    return insert(before, "llvm.mlir.addressof", [], pointer(), global_name=ir.FlatSymbolRefAttr.get(name)).result


def constant(before: ir.Operation, number: int, type: ir.Type | None = None) -> ir.Value:
    type = word() if type is None else type
    return insert(before, "llvm.mlir.constant", [], type, value=ir.IntegerAttr.get(type, number)).result


def literal(value: ir.Value) -> int | None:
    """The integer that `value` is known to be."""
    if (op := producer(value)) is None or op.name != "llvm.mlir.constant":
        return None
    return int(number.value) if isinstance(number := op.attributes["value"], ir.IntegerAttr) else None


def widen(before: ir.Operation, value: ir.Value) -> ir.Value:
    """An unsigned integer as a word."""
    name = "llvm.zext" if ir.IntegerType(value.type).width < 64 else "llvm.trunc"
    return value if value.type == word() else insert(before, name, [value], word()).result


def call(before: ir.Operation, name: str, operands: Sequence[ir.Value], *results: ir.Type) -> ir.Operation:
    """With no name, the first operand is the function."""
    attributes: dict[str, ir.Attribute] = {
        "operandSegmentSizes": ir.DenseI32ArrayAttr.get([len(operands), 0]),
        "op_bundle_sizes": ir.DenseI32ArrayAttr.get([]),
    }
    attributes |= {"callee": ir.FlatSymbolRefAttr.get(name)} if name else {}
    return insert(before, "llvm.call", operands, *results, **attributes)
