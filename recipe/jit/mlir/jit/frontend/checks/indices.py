"""Rules for the ops that take one element, and for the divisions in affine maps."""

from collections.abc import Callable, Sequence
from functools import partial

from mlir import ir

from . import maps, sizes
from .checker import INDEX, Checker
from .divisions import BY_ZERO, OVERFLOW
from .reading import is_ranked, mixed, operands, static_shape
from .terms import Term


def within(check: Checker, index: Term, size: Term, value: Callable[[], ir.Value], bits: int = 64) -> None:
    """`index` may differ from the value by an overflow, so a check at the op compares the value itself."""
    conditions = [index, size - 1 - index]
    if (index.low >= 0 and conditions[1].low >= 0) or not check.facts.is_new((INDEX, index, size)):
        return
    if not check.settles(INDEX, conditions):
        writer = check.writer()
        wide = writer.resize(value(), ir.IndexType.get())
        writer.insist(writer.compare(wide, "ult", writer.number(size)), check.message(INDEX))
    if index.fits(bits):
        check.facts.learn(conditions, equalities=False)


def _each_within(check: Checker, indices: Sequence[ir.Value | int], shape: Sequence[Term]) -> None:
    for index, size in zip(indices, shape, strict=False):
        is_index = isinstance(index, int) or isinstance(index.type, ir.IndexType)
        term = check.values.wrapping(index) if is_index else check.values.exact(index)
        within(check, term, size, partial(check.writer().value, index))


def access(check: Checker, op: ir.Operation) -> None:
    array, *indices = operands(op)[op.name in ("tensor.insert", "memref.store", "memref.atomic_rmw") :]
    if is_ranked(array):
        _each_within(check, indices, check.shape(array))


def lane(check: Checker, op: ir.Operation) -> None:
    vector, *dynamic = operands(op)[op.name.startswith("vector.insert") :]
    if dynamic and not ir.VectorType(vector.type).scalable:
        position = mixed(op, "static_position", dynamic) if "static_position" in op.attributes else dynamic
        _each_within(check, position, [Term(size) for size in static_shape(vector)])


def dimension(check: Checker, op: ir.Operation) -> None:
    array, axis = operands(op)
    _each_within(check, [axis], [sizes.rank(check, array)])
    (term,) = check.values.each([axis])
    if is_ranked(array) and not term.parts and 0 <= term.constant < len(shape := check.shape(array)):
        check.values.terms[op.result] = shape[term.constant]


def divisions(check: Checker, found: list[maps.Division]) -> None:
    for number, divisor in found:
        check.require(BY_ZERO, [divisor - 1], unless=[-divisor - 1])
        check.require("a divisor is negative in ", [divisor])
        check.require(OVERFLOW, [bound for term in (number, divisor) for bound in fitting(term)])


def fitting(term: Term) -> list[Term]:
    """The conditions for `term` and its negative to fit an index."""
    return [side + ((1 << 63) - 1) for side in (term, -term)]


def evaluate(check: Checker, results: list[maps.Node], given: Sequence[ir.Value]) -> list[Term]:
    found: list[maps.Division] = []
    terms = [maps.evaluate(result, check.values.each(given), found) for result in results]
    divisions(check, found)
    return terms


def application(check: Checker, op: ir.Operation) -> None:
    evaluate(check, maps.results(op.attributes["map"]), operands(op))


def condition(check: Checker, op: ir.Operation) -> None:
    """Of affine.if."""
    evaluate(check, maps.results(maps.constraints(op.attributes["condition"])), operands(op))


def delinearization(check: Checker, op: ir.Operation) -> None:
    basis = check.terms(mixed(op, "static_basis", operands(op)[1:]))
    basis = basis[len(basis) - len(op.results) + 1 :]
    check.require(BY_ZERO, [size - 1 for size in basis])
    check.possible(basis)


def affine_access(check: Checker, op: ir.Operation) -> None:
    array, *given = operands(op)[op.name == "affine.store" :]
    map = op.attributes["map"]
    for axis, (index, size) in enumerate(
        zip(evaluate(check, maps.results(map), given), check.shape(array), strict=True)
    ):
        value = partial(check.writer().op, "affine.apply", given, ir.IndexType.get(), map=maps.extract(map, axis))
        within(check, index, size, value)
