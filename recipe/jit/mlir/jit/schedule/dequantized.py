"""A product of two dequantized tensors is a product of their bytes, which is exact, times their scales."""

import math
from dataclasses import dataclass

from mlir import ir

from ..core.editing import body, children, producer, replace, splice, walk
from ..core.structured import RESHAPES, is_read, maps_of, reductions, structure, traits
from ..core.terms import Term, element, integer, known, width
from ..frontend.precision import generics
from . import views
from .packing import Part, Writer, is_zero
from .quantized import WIDENING, Bytes, uniform
from .recognition import Contraction, plain_choices

_MOST_TERMS = (1 << 31) // (255 * 255)  # whose sum cannot overflow


@dataclass
class _Scaled:
    bytes: Bytes
    scale: ir.Value
    axis: int | None
    """Along which the scales lie, if there are several."""


def _integers(op: ir.Operation, value: ir.Value) -> Bytes | None:
    """If that value of the body is the first operand's byte, less a constant byte, as a float."""
    if (step := producer(value)) is None or step.name != "arith.sitofp" or width(step.operands[0].type) <= 8:
        return None
    zero: int | None = 0
    if (step := producer(step.operands[0])) is not None and step.name == "arith.subi":
        zero = None if (point := uniform(op, step.operands[1])) is None or width(point.type) < 16 else known(point)
        step = producer(step.operands[0])
    if zero is None or step is None or step.name not in WIDENING or step.operands[0] != body(op).arguments[0]:
        return None
    found = Bytes(op.operands[0], step.name == "arith.extsi", zero)
    return found if step.operands[0].type == integer(8) and found.zero_is_a_byte else None


def _dequantizing(op: ir.Operation) -> _Scaled | None:
    if op.name != "linalg.generic" or len(op.results) != 1 or reductions(op) or is_read(op, -1):
        return None
    maps, nest, product = maps_of(op), structure(op), producer(children(body(op))[-1].operands[0])
    if nest is None or not nest.count or product is None or product.name != "arith.mulf":
        return None
    if maps[0] != maps[-1] or not maps[0].is_permutation or (found := _integers(op, product.operands[0])) is None:
        return None
    if (scale := uniform(op, product.operands[1])) is not None:
        return _Scaled(found, scale, None)
    for position, argument in enumerate(body(op).arguments):
        if argument == product.operands[1] and len(loops := nest.loops(position)) == 1 and loops[0] is not None:
            return _Scaled(found, op.operands[position], nest.loops(-1).index(loops[0]))
    return None


def _trace(value: ir.Value) -> _Scaled | None:
    if (op := producer(value)) is None:
        return None
    step = views.step(value, ())
    pads = op.name == "tensor.pad" and is_zero(children(body(op))[-1].operands[0])
    if step is None and not pads and op.name not in RESHAPES:
        return _dequantizing(op)
    if (found := _trace(op.operands[0])) is None:
        return None
    found.bytes.moves.append((op, 0))
    if found.axis is not None:
        if step is None or found.axis not in step[1]:
            return None
        found.axis = step[1][found.axis]
    return found


def _centred(op: ir.Operation, found: Bytes) -> ir.Value:
    narrow, name = found.narrow(op), WIDENING[not found.signed]

    def formula(x: Term, _: Term) -> Term:
        return x.cast(name, "i32") - found.point(op)

    return generics.generic(op, [narrow], generics.empty(op, narrow, "i32"), formula).result


def _lift(op: ir.Operation, found: Contraction, left: _Scaled, right: _Scaled) -> None:
    writer, output = Writer(op, "i32"), found.loops(-1)
    axes = [[str(result) for result in maps_of(op)[factor.position].results] for factor in (found.left, found.right)]
    factors = [(_centred(op, each.bytes), at) for each, at in zip((left, right), axes, strict=True)]
    sums = writer.contract(found.reduced, *factors, (writer.zeros(writer.sizes(op.operands[2])), output))
    empty = generics.empty(op, sums, "f32")
    text = f"""linalg.generic {traits(output, [], output, [], [] if right.axis is None else [found.column], output)}
        ins(%sums, %left, %right : {sums.type}, f32, {right.scale.type}) outs(%empty : {empty.type}) {{
      ^bb0(%sum: i32, %a: f32, %b: f32, %old: f32):
        %float = arith.sitofp %sum : i32 to f32
        %half = arith.mulf %float, %a : f32
        %scaled = arith.mulf %half, %b : f32
        linalg.yield %scaled : f32
      }} -> {empty.type}"""
    (scaled,) = splice(op, text, sums=sums, left=left.scale, right=right.scale, empty=empty)
    replace(op, [Writer(op, "f32").finish([Part(scaled, output)], op.operands[2], output)])


def lift(module: ir.Module) -> None:
    for op in walk(module.operation, "linalg.generic") if walk(module.operation, "arith.sitofp") else ():
        for found in plain_choices(op):
            terms = math.prod(found.nest.size(loop) or math.inf for loop in found.reduced)
            if str(element(op.result.type)) != "f32" or terms > _MOST_TERMS:
                break
            left, right = (_trace(op.operands[factor.position]) for factor in (found.left, found.right))
            if left is None or right is None or left.axis is not None:
                continue
            if right.axis is None or found.loops(found.right.position)[right.axis] == found.column:
                _lift(op, found, left, right)
                break
