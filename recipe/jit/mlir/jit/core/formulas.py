"""Write arithmetic on scalars or vectors as Python expressions, and replace ops by it."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from mlir import ir

from .editing import insert, replace, walk

HALVES = ("f16", "bf16")

_PREDICATES = {"oeq": 1, "ogt": 2, "oge": 3, "olt": 4, "ole": 5, "one": 6, "uno": 14}
_NOT_EQUAL = 1  # of arith.cmpi
_CONTRACTION = re.compile(r"linalg\..*(matmul|matvec|vecmat|mmt4d|dot|contract).*")


def element(type: ir.Type) -> ir.Type:
    return ir.ShapedType(type).element_type if isinstance(type, ir.ShapedType) else type


def like(type: ir.Type, scalar: ir.Type | str) -> ir.Type:
    """The same shape with another element."""
    scalar = ir.Type.parse(scalar) if isinstance(scalar, str) else scalar
    if isinstance(type, ir.VectorType):
        return ir.VectorType.get(type.shape, scalar, scalable=type.scalable_dims)
    if isinstance(type, ir.RankedTensorType):
        return ir.RankedTensorType.get(type.shape, scalar, type.encoding)
    return ir.UnrankedTensorType.get(scalar) if isinstance(type, ir.UnrankedTensorType) else scalar


@dataclass(frozen=True)
class Term:
    """A value, and the op before which to compute with it. A Python number takes the type of the other operand."""

    value: ir.Value
    before: ir.Operation

    @property
    def element(self) -> str:
        return str(element(self.value.type))

    @property
    def width(self) -> int:
        scalar = element(self.value.type)
        return scalar.width if isinstance(scalar, ir.IntegerType) else ir.FloatType(scalar).width

    @property
    def _kind(self) -> str:
        return "i" if isinstance(element(self.value.type), ir.IntegerType) else "f"

    def of(self, other: Term | float) -> Term:
        if isinstance(other, Term):
            return other
        type, scalar = self.value.type, element(self.value.type)
        literal: ir.Attribute
        literal = ir.IntegerAttr.get(scalar, int(other)) if self._kind == "i" else ir.FloatAttr.get(scalar, other)
        if isinstance(type, ir.ShapedType):
            literal = ir.DenseElementsAttr.get_splat(type, literal)
        return Term(insert(self.before, "arith.constant", [], type, value=literal).result, self.before)

    def apply(self, name: str, *others: Term | float, to: str = "", **attributes: ir.Attribute) -> Term:
        """`to` is the result's element, if it differs."""
        operands = [self.value, *(self.of(other).value for other in others)]
        type = like(self.value.type, to) if to else self.value.type
        return Term(insert(self.before, name, operands, type, **attributes).result, self.before)

    def to(self, scalar: str) -> Term:
        """As another float."""
        if scalar == self.element:
            return self
        wider = ir.FloatType(ir.Type.parse(scalar)).width > self.width
        return self.apply("arith.extf" if wider else "arith.truncf", to=scalar)

    def choose(self, true: Term | float, false: Term | float) -> Term:
        """Of a condition. One of the two must be a term."""
        model = next(each for each in (true, false) if isinstance(each, Term))
        return self.apply("arith.select", model.of(true), model.of(false), to=model.element)

    def compare(self, predicate: str, other: Term | float) -> Term:
        kind = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), _PREDICATES[predicate])
        return self.apply("arith.cmpf", other, to="i1", predicate=kind)

    def equals(self, other: Term | float) -> Term:
        return self.compare("oeq", other)

    def is_nan(self) -> Term:
        return self.compare("uno", self)

    def has_bits(self, mask: int) -> Term:
        kind = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), _NOT_EQUAL)
        return (self & mask).apply("arith.cmpi", 0, to="i1", predicate=kind)

    def signed_as(self, other: Term) -> Term:
        return self.apply("math.copysign", other)

    def __lt__(self, other: Term | float) -> Term:
        return self.compare("olt", other)

    def __gt__(self, other: Term | float) -> Term:
        return self.compare("ogt", other)

    def __ge__(self, other: Term | float) -> Term:
        return self.compare("oge", other)

    def __add__(self, other: Term | float) -> Term:
        return self.apply(f"arith.add{self._kind}", other)

    def __sub__(self, other: Term | float) -> Term:
        return self.apply(f"arith.sub{self._kind}", other)

    def __mul__(self, other: Term | float) -> Term:
        return self.apply(f"arith.mul{self._kind}", other)

    def __truediv__(self, other: Term | float) -> Term:
        return self.apply("arith.divf", other)

    def __neg__(self) -> Term:
        return self.apply("arith.negf")

    def __abs__(self) -> Term:
        return self.apply("math.absf")

    def __and__(self, other: Term | int) -> Term:
        return self.apply("arith.andi", other)

    def __or__(self, other: Term | int) -> Term:
        return self.apply("arith.ori", other)

    def __rshift__(self, other: int) -> Term:
        return self.apply("arith.shrui", other)


Rule = Callable[..., Term | Sequence[Term] | None]
"""Takes an op and a term for each operand. Gives its results, or None to keep it."""


def substitute(module: ir.Module, rules: Mapping[str, Rule]) -> bool:
    """Gives whether an op was replaced."""
    ops = [op for op in walk(module.operation, *rules) if op.name in rules]
    sparse, changed = bool(ops) and any(map(is_sparse, _linalg_operands(module))), False
    for op in ops:
        # The sparsifier must understand a body, and a named contraction's verifier looks for its product and sum.
        owner = "" if op.parent is None else op.parent.name
        if (sparse and owner.startswith("linalg.")) or _CONTRACTION.fullmatch(owner):
            continue
        if (results := rules[op.name](op, *(Term(value, op) for value in op.operands))) is not None:
            replace(op, [term.value for term in ([results] if isinstance(results, Term) else results)])
            changed = True
    return changed


def is_sparse(value: ir.Value) -> bool:
    return isinstance(type := value.type, ir.RankedTensorType) and type.encoding is not None


def _linalg_operands(module: ir.Module) -> list[ir.Value]:
    return [value for op in walk(module.operation, "linalg.") for value in op.operands]
