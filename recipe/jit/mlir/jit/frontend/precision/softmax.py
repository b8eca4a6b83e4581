"""linalg.softmax as ops that have loops. Upstream's decomposition takes only tensors, and computes in their type."""

import math
from collections.abc import Callable

from mlir import ir

from ...core.editing import replace, walk
from ...core.terms import HALVES, Term, element
from .generics import empty, generic, written


def _decompose(op: ir.Operation) -> None:
    source, target = op.operands
    axis = ir.IntegerAttr(op.attributes["dimension"]).value
    scalar = "f32" if str(element(source.type)) in HALVES else str(element(source.type))

    def step(inputs: list[ir.Value], output: ir.Value, formula: Callable[..., Term]) -> ir.Value:
        return written(generic(op, inputs, output, formula, axis))

    def start(number: float) -> ir.Value:
        return step([], empty(op, source, scalar, axis), lambda old: old.like(number))

    tops = step([source], start(-math.inf), lambda x, top: top.apply("arith.maximumf", x.to(scalar)))
    powers = step([source, tops], empty(op, source, scalar), lambda x, top, _: (x.to(scalar) - top).apply("math.exp"))
    totals = step([powers], start(0), lambda x, total: total + x)
    result = step([powers, totals], target, lambda x, total, old: (x / total).to(old.element))
    replace(op, [result] * len(op.results))


def decompose(module: ir.Module) -> bool:
    """What is left is refused later."""
    ops = [op for op in walk(module.operation, "linalg.softmax") if all(map(_is_floats, op.operands))]
    for op in ops:
        _decompose(op)
    return bool(ops)


def _is_floats(value: ir.Value) -> bool:
    type = value.type
    return isinstance(type, ir.RankedTensorType | ir.MemRefType) and isinstance(type.element_type, ir.FloatType)
