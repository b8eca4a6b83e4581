"""Rules for integer division, on which x86 traps."""

from collections.abc import Callable

from mlir import ir

from ...core.editing import body, producer
from .checker import Checker
from .reading import element, is_ranked, operands, width
from .terms import Atom, Term
from .writing import Writer

BY_ZERO = "division by zero in "
OVERFLOW = "integer overflow in "

UNSIGNED = (
    *("arith.divui", "arith.remui", "arith.ceildivui"),
    *("index.divu", "index.remu", "index.ceildivu", "llvm.udiv", "llvm.urem"),
)
SIGNED = (
    *("arith.divsi", "arith.ceildivsi", "arith.floordivsi"),
    *("index.divs", "index.ceildivs", "index.floordivs", "llvm.sdiv"),
)
REMAINDERS = ("arith.remsi", "index.rems", "llvm.srem")
ALL = (*UNSIGNED, *SIGNED, *REMAINDERS, "math.ipowi")


def _term(check: Checker, value: ir.Value) -> Term | None:
    """Of a scalar, or of each element of a splat constant."""
    if width(value.type):
        return check.values.exact(value)
    op = producer(value)
    literal = op.attributes["value"] if op is not None and op.name == "arith.constant" else None
    if isinstance(literal, ir.DenseElementsAttr) and literal.is_splat and 1 < width(element(value.type)) <= 64:
        return Term(ir.IntegerAttr(literal.get_splat_value()).value)
    return None


def _terms(check: Checker, op: ir.Operation) -> list[Term]:
    """An element that is not known stands as an atom from deeper than any loop, so its check is not hoisted."""
    half = 1 << width(element(op.result.type)) - 1
    found = (_term(check, value) for value in operands(op))
    return [Atom("element", -half, half - 1, level=1 << 30).term if term is None else term for term in found]


def _insist(check: Checker, fault: str, test: Callable[[Writer, ir.Value, ir.Value], ir.Value]) -> None:
    writer, (a, b) = check.writer(), operands(check.op)
    if is_ranked(a):
        indices: list[ir.Value] = [body(writer.loop(0, writer.number(size))).arguments[0] for size in check.shape(a)]
        a, b = writer.load(a, indices), writer.load(b, indices)
    if not isinstance(a.type, ir.UnrankedTensorType):
        writer.insist(writer.reduce("and", test(writer, a, b)), check.message(fault))


def _least(value: ir.Value) -> int:
    return -(1 << width(element(value.type)) - 1)


def cannot_overflow(writer: Writer, a: ir.Value, b: ir.Value) -> ir.Value:
    return writer.arith("ori", writer.compare(a, "ne", _least(a)), writer.compare(b, "ne", -1))


def unsigned(check: Checker, op: ir.Operation) -> None:
    _, divisor = _terms(check, op)
    if check.facts.is_new((BY_ZERO, divisor)) and not check.settles(BY_ZERO, [divisor - 1], unless=[-divisor - 1]):
        _insist(check, BY_ZERO, lambda writer, _, b: writer.compare(b, "ne", 0))


def signed(check: Checker, op: ir.Operation) -> None:
    unsigned(check, op)
    (number, divisor), least = _terms(check, op), _least(op.result)
    if check.in_kernel and isinstance(element(op.result.type), ir.IndexType):
        return
    if not check.settles(OVERFLOW, [number - least - 1], unless=[divisor, -divisor - 2]):
        _insist(check, OVERFLOW, cannot_overflow)


def remainder(check: Checker, op: ir.Operation) -> None:
    """The least number leaves 0 when it is divided by -1, as it does with 1."""
    unsigned(check, op)
    (number, divisor), least = _terms(check, op), _least(op.result)
    if not check.unproved([number - least - 1], unless=[divisor, -divisor - 2]).conditions:
        return
    writer, b = check.writer(), op.operands[1]
    if is_ranked(b):
        # A tensor may have no constant of its shape. The sign of a divisor does not change a remainder.
        op.operands[1] = writer.arith("maxsi", b, writer.arith("subi", writer.arith("subi", b, b), b))
    elif not isinstance(b.type, ir.UnrankedTensorType):
        op.operands[1] = writer.select(writer.compare(b, "ne", -1), b, 1)


def power(check: Checker, op: ir.Operation) -> None:
    base, exponent = _terms(check, op)

    def test(writer: Writer, a: ir.Value, b: ir.Value) -> ir.Value:
        return writer.arith("ori", writer.compare(a, "ne", 0), writer.compare(b, "sge", 0))

    if not check.settles(BY_ZERO, [exponent], unless=[base - 1, -base - 1]):
        _insist(check, BY_ZERO, test)
