"""Widen the elements that are looked up in a quantized table, instead of storing the whole table widened."""

from mlir import ir

from ..core.editing import body, children, clone, insert, producer, replace, users
from ..core.signature import public_functions
from ..core.structured import is_read, reductions, structure
from ..importers.limits import size_of
from . import constants
from .views import LARGE


def _is_cheap(op: ir.Operation | None) -> bool:
    """Whether it is a generic that makes each element of one result by a little arithmetic."""
    if op is None or op.name != "linalg.generic" or len(op.results) != 1 or reductions(op) or is_read(op, -1):
        return False
    nest = structure(op)
    if nest is None or nest.loops(-1) != list(range(nest.count)):
        return False
    plain = all(None not in nest.loops(operand) for operand in range(len(op.operands)))
    return plain and all(inner.name.startswith("arith.") for inner in children(body(op))[:-1])


def _compute(read: ir.Operation, generic: ir.Operation) -> None:
    nest, indices, mapping = structure(generic), list(read.operands)[1:], dict[ir.Value, ir.Value]()
    assert nest is not None
    for position, argument in enumerate(list(body(generic).arguments)[:-1]):
        value = generic.operands[position]
        if isinstance(value.type, ir.RankedTensorType):
            at = [indices[loop] for loop in nest.loops(position) if loop is not None]
            value = insert(read, "tensor.extract", [value, *at], argument.type).result
        mapping[argument] = value
    *ops, end = children(body(generic))
    for op in ops:
        clone(op, read, mapping)
    replace(read, [mapping.get(end.operands[0], end.operands[0])])


def narrow(module: ir.Module) -> None:
    for function in public_functions(module):
        # The bytes of the inputs from which each large table could be computed as it is read.
        needs: dict[ir.Value, int] = {}
        for value, elements in constants.origins(function).items():
            op = producer(value)
            if elements >= LARGE and op is not None and _is_cheap(op):
                needs[value] = sum(needs.get(each, size_of(each.type)) for each in list(op.operands)[:-1])
        for value, size in reversed(needs.items()):
            reads, op = users(value), ir.OpResult(value).owner.operation
            if 3 * size < 2 * size_of(value.type) and reads and all(read.name == "tensor.extract" for read in reads):
                for read in reads:
                    _compute(read, op)
                op.erase()
