"""Compute i8 and i16 as sign-extended i32. Upstream widens them too, but lets results outgrow their type."""

from mlir import ir

from ..core.editing import replace, walk
from ..core.terms import Term, before, constant, integer
from ..errors import CompileError, place

_CASTS = {"arith.extsi", "arith.extui", "arith.trunci"}
# These need operands whose spare bits are 0. Sign extension keeps the unsigned order, so comparisons do not.
_UNSIGNED = {f"arith.{name}" for name in ("divui", "extui", "index_castui", "remui", "shrui", "uitofp")}
_SIGNED = {"math.absi", "ub.poison"} | {
    f"arith.{name}"
    for names in (
        ("addi", "subi", "muli", "divsi", "remsi", "andi", "ori", "xori", "shli", "shrsi", "cmpi", "select"),
        ("maxsi", "minsi", "maxui", "minui", "extsi", "trunci", "index_cast", "sitofp", "fptosi", "fptoui", "constant"),
    )
    for name in names
}


def _bits(value: ir.Value) -> int:
    """0 unless it is narrow."""
    return {"i8": 8, "i16": 16}.get(str(value.type), 0)


def widen(module: ir.Module, origin: str) -> None:
    ops, wide = walk(module.operation), integer(32)
    widths = [([_bits(value) for value in op.operands], [_bits(value) for value in op.results]) for op in ops]
    for op in ops:
        for value in (*op.results, *(value for region in op.regions for block in region for value in block.arguments)):
            if isinstance(value.type, ir.VectorType) and str(value.type.element_type) in ("i8", "i16"):
                raise CompileError(f"{place(op.location, origin)}: Vulkan kernels have no {value.type}. Use i32")
            if _bits(value):
                value.set_type(wide)

    for op, (operands, results) in zip(ops, widths, strict=True):
        if not any(operands + results) or op.name.startswith("scf."):
            continue
        if op.name not in _SIGNED | _UNSIGNED:
            raise CompileError(f"{place(op.location, origin)}: Vulkan has no '{op.name}' of i8 or i16. Use i32")
        with before(op):
            replace(op, [_restate(op, operands, results[0]).value])


def _restate(op: ir.Operation, operands: list[int], result: int) -> Term:
    """The numbers are the widths that the values had."""
    if op.name == "arith.constant":
        return constant(ir.IntegerAttr(op.attributes["value"]).value, integer(32))
    for position, bits in enumerate(operands):
        if bits and op.name in _UNSIGNED:
            op.operands[position] = (Term(op.operands[position]) & (1 << bits) - 1).value
    if "overflowFlags" in op.attributes:
        op.attributes["overflowFlags"] = ir.Attribute.parse("#arith.overflow<none>")
    is_needless = op.name in _CASTS and op.operands[0].type == op.result.type
    value = Term(op.operands[0] if is_needless else op.clone().operation.result)
    return (value << 32 - result).apply("arith.shrsi", 32 - result) if result else value
