"""Multiply all the steps of a sequence by their weights at once, before the loop that takes them one at a time.

In a recurrent network, only the product with the hidden state has to wait for the step before.
"""

from functools import cache

from mlir import ir

from ..core.editing import body, captures, children, producer, replace, walk
from ..core.indices import numbers
from ..core.structured import RESHAPES, maps_of, shape_of
from ..core.terms import HALVES, element, known
from . import views
from .packing import Writer, is_zero
from .recognition import Contraction, plain_choices
from .views import Constants


def _step(value: ir.Value, loop: ir.Operation) -> ir.Operation | None:
    """The slice that `value` is, if that is one index along the first axis of a tensor, as long as the loop."""
    while (op := producer(value)) is not None and op.name in RESHAPES:
        value = op.operands[0]
    if op is None or op.name != "tensor.extract_slice" or len(op.operands) != 2 or _is_inside(op.operands[0], loop):
        return None
    sequence, (low, high, step) = ir.ShapedType(op.operands[0].type), map(known, list(loop.operands)[:3])
    if not sequence.has_static_shape or (low, high, step) != (0, sequence.shape[0], 1):
        return None
    whole = numbers(op, "static_sizes") == [1, *sequence.shape[1:]] and set(numbers(op, "static_strides")) == {1}
    return op if whole and not any(numbers(op, "static_offsets")[1:]) else None


def _is_inside(value: ir.Value, loop: ir.Operation) -> bool:
    op = producer(value)
    return bool((value.owner if op is None else ir.InsertionPoint(op).block) == body(loop))


def _is_invariant(value: ir.Value, loop: ir.Operation) -> bool:
    """The ops that rearrange a constant may still take their outputs, or sizes, from the loop."""
    if not _is_inside(value, loop):
        return True
    op = producer(value)
    if op is None or not (op.name in (*RESHAPES, "tensor.empty") or views.step(value, HALVES)):
        return False
    return all(_is_invariant(operand, loop) for operand in captures(op))


def _made_before(value: ir.Value, loop: ir.Operation) -> None:
    """Moves out of the loop the ops that rearrange a constant."""
    if _is_inside(value, loop) and (op := producer(value)) is not None:
        for operand in op.operands:
            _made_before(operand, loop)
        op.move_before(loop)


def _hoist(op: ir.Operation, found: Contraction, loop: ir.Operation, step: ir.Operation) -> None:
    left, right, sequence = op.operands[found.left.position], op.operands[found.right.position], step.operands[0]
    _made_before(right, loop)
    turns, scalar, shape = shape_of(sequence)[0], str(element(op.result.type)), shape_of(op.result)
    early, writer, turn = Writer(loop, scalar), Writer(op, scalar), found.nest.count
    read = [str(result) for result in maps_of(op)[found.left.position].results]
    products = early.contract(
        found.reduced,
        (early.reshape(sequence, [turns, *shape_of(left)]), [turn, *read]),
        (right, found.loops(found.right.position)),
        (early.zeros([turns, *shape]), [turn, *found.loops(-1)]),
    )
    replace(op, [writer.reshape(writer.slice(products, 0, step.operands[1], 1), shape)])


def hoist(module: ir.Module) -> None:
    constants = cache(lambda: Constants(module))
    for loop in walk(module.operation, "scf.for"):
        for op in children(body(loop)):
            for found in plain_choices(op):
                if not is_zero(op.operands[2]) or any(None in shape for shape in found.nest.shapes):
                    continue
                step, right = _step(op.operands[found.left.position], loop), op.operands[found.right.position]
                if step is not None and constants().view(right) and _is_invariant(right, loop):
                    _hoist(op, found, loop, step)
                    break
