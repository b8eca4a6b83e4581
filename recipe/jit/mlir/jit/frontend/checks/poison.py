"""Give a value to what would be poison, wherever it can reach an index, a divisor or a branch.

LLVM may take poison for one number in a check and for another in the op that is checked. Freezing it would not do,
since a lifted check computes its own copy.
"""

import math

from mlir import ir

from ...core.editing import insert, producer, replace, walk
from . import divisions
from .reading import blocks, element, is_buffer, last, operands, owner, width
from .writing import Writer, like

_SHIFTS = ("arith.shli", "arith.shrui", "arith.shrsi", "index.shl", "index.shru", "index.shrs")
_CASTS = ("arith.fptosi", "arith.fptoui")
_DECIDERS = ("cf.", "scf.if", "scf.condition", "scf.for", "vector.", *divisions.ALL)
_FINITE = {"nnan", "ninf", "fast"}


def _is_source(op: ir.Operation) -> bool:
    if op.name in (*_SHIFTS, *_CASTS, "ub.poison"):
        return not isinstance(op.result.type, ir.RankedTensorType | ir.UnrankedTensorType)
    return "isExact" in op.attributes or bool(
        _flags(op, "overflowFlags") - {"none"} or _flags(op, "fastmath") & _FINITE
    )


def _flags(op: ir.Operation, name: str) -> set[str]:
    """The bindings have no class for these attributes."""
    text = str(op.attributes[name]) if name in op.attributes else ""
    return set(text[text.find("<") + 1 : -1].replace(",", " ").split())


def _reaching(module: ir.Module) -> set[ir.Operation] | None:
    """The ops whose results matter. None if that may be any, by way of memory or a call."""
    pending = [
        value
        for op in walk(module.operation)
        for value in operands(op)
        if isinstance(value.type, ir.IndexType) or (op.name.startswith(_DECIDERS) and width(element(value.type)))
    ]
    found, calls = set[ir.Operation](), walk(module.operation, "func.call")
    while pending:
        op = owner(value := pending.pop())
        if op.name == "func.func" and not is_buffer(value) and not calls and len(op.regions[0].blocks) == 1:
            continue
        if is_buffer(value) or op.name.startswith(("func.", "llvm.", "async.", "ml_program.", "gpu.func")):
            return None
        if op in found or op.name in ("tensor.dim", "memref.dim", "linalg.index"):
            continue
        found.add(op)
        pending += operands(op) + [each for block in blocks(op) for each in operands(last(block))]
    return found


def define(module: ir.Module) -> None:
    sources = [op for op in walk(module.operation, "arith.", "index.", "math.", "ub.poison") if _is_source(op)]
    reaching = _reaching(module) if sources else None
    for op in sources:
        if reaching is not None and op not in reaching:
            continue
        if "isExact" in op.attributes:
            del op.attributes["isExact"]
        if "overflowFlags" in op.attributes:
            op.attributes["overflowFlags"] = ir.Attribute.parse("#arith.overflow<none>")
        if (flags := _flags(op, "fastmath")) & _FINITE:
            kept = {"reassoc", "nsz", "arcp", "contract", "afn"} if "fast" in flags else flags - _FINITE
            op.attributes["fastmath"] = ir.Attribute.parse(f"#arith.fastmath<{','.join(sorted(kept)) or 'none'}>")
        if op.name in _SHIFTS:
            _shift(op)
        elif op.name in _CASTS:
            _cast(op)
        elif op.name == "ub.poison" and width(element(op.result.type)):
            replace(op, [Writer(op).constant(0, op.result.type)])


def _shift(op: ir.Operation) -> None:
    """All the bits are shifted out."""
    writer, (number, amount), bits = Writer(op), operands(op), width(element(op.result.type))
    source = producer(amount)
    literal = source.attributes["value"] if source is not None and source.name == "arith.constant" else None
    if bits == 1 or (isinstance(literal, ir.IntegerAttr) and bits <= 64 and 0 <= literal.value < bits):
        return
    op.operands[1] = writer.arith("minui", amount, bits - 1)
    if op.name not in ("arith.shrsi", "index.shrs"):
        op.operands[0] = writer.select(writer.compare(amount, "ult", bits), number, 0)


def _cast(op: ir.Operation) -> None:
    """What does not fit becomes the least signed or the greatest unsigned number, which is no index."""
    writer, number, bits, signed = Writer(op), op.operands[0], width(element(op.result.type)), op.name == "arith.fptosi"

    def compare(value: ir.Value, predicate: int, bound: float) -> ir.Value:
        literal: ir.Attribute = ir.FloatAttr.get(element(number.type), bound)
        if isinstance(number.type, ir.ShapedType):
            literal = ir.DenseElementsAttr.get_splat(number.type, literal)
        limit, flag = writer.op("arith.constant", [], number.type, value=literal), ir.IntegerType.get_signless(1)
        kind = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), predicate)
        return writer.op("arith.cmpf", [value, limit], like(number.type, flag), predicate=kind)

    greater, less, top = 2, 4, math.ldexp(1, min(bits - signed, 1023))  # the ordered predicates of arith.cmpf
    fits = writer.arith("andi", compare(number, greater, -top if signed else -1.0), compare(number, less, top))
    cast = insert(op, op.name, [number], op.result.type).result
    replace(op, [writer.select(fits, cast, 1 << bits - 1 if signed else -1)])
