"""Evaluate affine maps on terms."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from mlir import ir

from .terms import Term, floordiv, mod


class Node(NamedTuple):
    """An affine expression. A leaf is a constant, or the position of an operand."""

    kind: str
    number: int = 0
    operands: tuple["Node", ...] = ()


Division = tuple[Term, Term]

_KINDS: dict[str, Callable[[ir.AffineExpr], object]] = {
    "dim": ir.AffineDimExpr,
    "constant": ir.AffineConstantExpr,
    "add": ir.AffineAddExpr,
    "mul": ir.AffineMulExpr,
    "symbol": ir.AffineSymbolExpr,
    "mod": ir.AffineModExpr,
    "floordiv": ir.AffineFloorDivExpr,
    "ceildiv": ir.AffineCeilDivExpr,
}


def _is(kind: str, expression: ir.AffineExpr) -> bool:
    """MLIR 21 does not give an expression its own class unasked."""
    try:
        _KINDS[kind](expression)
    except ValueError:
        return False
    return True


def node(expression: ir.AffineExpr, dims: int) -> Node:
    kind = next(kind for kind in _KINDS if _is(kind, expression))
    if kind == "constant":
        return Node(kind, ir.AffineConstantExpr(expression).value)
    if kind == "dim":
        return Node("operand", ir.AffineDimExpr(expression).position)
    if kind == "symbol":
        return Node("operand", dims + ir.AffineSymbolExpr(expression).position)
    binary = ir.AffineBinaryExpr(expression)
    return Node(kind, 0, (node(binary.lhs, dims), node(binary.rhs, dims)))


def results(attribute: ir.Attribute) -> list[Node]:
    map = ir.AffineMapAttr(attribute).value
    return [node(map.results[n], map.n_dims) for n in range(len(map.results))]


def evaluate(expression: Node, operands: Sequence[Term], divisions: list[Division] | None = None) -> Term:
    """The code computes this, modulo 2**64, if each division's dividend fits and its divisor is positive."""
    if not expression.operands:
        return operands[expression.number] if expression.kind == "operand" else Term(expression.number)
    a, b = (evaluate(operand, operands, divisions) for operand in expression.operands)
    if expression.kind in ("add", "mul"):
        return a + b if expression.kind == "add" else a * b
    if divisions is not None:
        divisions.append((a, b))
    return (
        mod(a, b) if expression.kind == "mod" else floordiv(a, b) if expression.kind == "floordiv" else -floordiv(-a, b)
    )


def extract(attribute: ir.Attribute, result: int) -> ir.Attribute:
    """A map with only one of the results."""
    map = ir.AffineMapAttr(attribute).value
    return ir.AffineMapAttr.get(ir.AffineMap.get(map.n_dims, map.n_symbols, [map.results[result]]))


def operands(expression: Node) -> set[int]:
    inner = {position for operand in expression.operands for position in operands(operand)}
    return {expression.number} if expression.kind == "operand" else inner


def constraints(attribute: ir.Attribute) -> ir.Attribute:
    """A map to the expressions of a set. The bindings cannot take a set out of its attribute, so its text is used."""
    text = str(attribute).removeprefix("affine_set").replace(" : ", " -> ")
    return ir.Attribute.parse("affine_map" + text.replace(" >= 0", "").replace(" == 0", ""))
