"""Write arithmetic on single numbers as Python expressions, at the current insertion point and location.

A `Scalar` remembers whether its type is unsigned, while its value in the IR is signless, as the arith dialect wants.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from mlir import ir

# The predicates of arith.cmpf, and those of arith.cmpi for signed and unsigned numbers.
_PREDICATES = {"==": (1, 0, 0), "!=": (13, 1, 1), ">": (2, 4, 8), ">=": (3, 5, 9), "<": (4, 2, 6), "<=": (5, 3, 7)}


def emit(name: str, operands: Sequence[ir.Value], result: ir.Type, /, **attributes: ir.Attribute) -> ir.Value:
    return ir.Operation.create(name, [result], list(operands), attributes).result


def integer(width: int) -> ir.Type:
    return ir.IntegerType.get_signless(width)


def is_float(type: ir.Type) -> bool:
    return isinstance(type, ir.FloatType)


def is_unsigned(type: ir.Type) -> bool:
    """A boolean is 0 or 1."""
    return isinstance(type, ir.IntegerType) and (type.is_unsigned or type.width == 1)


def bits(type: ir.Type) -> int:
    return type.width if isinstance(type, ir.IntegerType | ir.FloatType) else 64


def signless(type: ir.Type) -> ir.Type:
    return integer(type.width) if isinstance(type, ir.IntegerType) else type


def limits(type: ir.Type) -> tuple[float, float]:
    if is_float(type):
        return -math.inf, math.inf
    half = 1 << (bits(type) - 1)
    return (0, 2 * half - 1) if is_unsigned(type) else (-half, half - 1)


def roomy(*types: ir.Type) -> ir.Type:
    """The type of at least 32 bits in which numbers of these types are computed."""
    wide = max(map(bits, types)) > 32
    if is_float(types[0]):
        return ir.F64Type.get() if wide else ir.F32Type.get()
    return integer(64 if wide else 32)


@dataclass(frozen=True, eq=False)
class Scalar:
    value: ir.Value
    type: ir.Type

    def apply(self, name: str, *others: Number) -> Scalar:
        operands = [self.value, *(self.like(other).value for other in others)]
        return Scalar(emit(name, operands, self.value.type), self.type)

    def like(self, number: Number) -> Scalar:
        return number if isinstance(number, Scalar) else constant(number, self.type)

    def _arith(self, other: Number, floating: str, signed: str, unsigned: str = "") -> Scalar:
        name = floating if is_float(self.type) else unsigned if unsigned and is_unsigned(self.type) else signed
        return self.apply(f"arith.{name}", other)

    def _keeps(self, other: Number, neutral: int) -> bool:
        """Sizes that are the same object are known to be equal."""
        return other == neutral and not is_float(self.type)

    def __add__(self, other: Number) -> Scalar:
        return self if self._keeps(other, 0) else self._arith(other, "addf", "addi")

    def __sub__(self, other: Number) -> Scalar:
        return self if self._keeps(other, 0) else self._arith(other, "subf", "subi")

    def __mul__(self, other: Number) -> Scalar:
        return self if self._keeps(other, 1) else self._arith(other, "mulf", "muli")

    __radd__, __rmul__ = __add__, __mul__

    def __rsub__(self, other: float) -> Scalar:
        return self.like(other) - self

    def __neg__(self) -> Scalar:
        return self.apply("arith.negf") if is_float(self.type) else 0 - self

    def __truediv__(self, other: Number) -> Scalar:
        """Integers round towards zero."""
        return self._arith(other, "divf", "divsi", "divui")

    def __floordiv__(self, other: Number) -> Scalar:
        """This and `%` are for integers that are not negative."""
        return self if self._keeps(other, 1) else self.apply("arith.divui", other)

    def __mod__(self, other: Number) -> Scalar:
        return self.apply("arith.remui", other)

    def __lshift__(self, other: Number) -> Scalar:
        return self.apply("arith.shli", other)

    def __rshift__(self, other: Number) -> Scalar:
        return self.apply("arith.shrui" if is_unsigned(self.type) else "arith.shrsi", other)

    def __and__(self, other: Number) -> Scalar:
        return self.apply("arith.andi", other)

    def __or__(self, other: Number) -> Scalar:
        return self.apply("arith.ori", other)

    def __xor__(self, other: Number) -> Scalar:
        return self.apply("arith.xori", other)

    def __invert__(self) -> Scalar:
        return self ^ -1

    def compare(self, relation: str, other: Number) -> Scalar:
        """As in Python, only `!=` holds of a NaN."""
        name, kind = ("arith.cmpf", 0) if is_float(self.type) else ("arith.cmpi", 1 + is_unsigned(self.type))
        predicate = ir.IntegerAttr.get(integer(64), _PREDICATES[relation][kind])
        return Scalar(emit(name, [self.value, self.like(other).value], integer(1), predicate=predicate), integer(1))

    def __lt__(self, other: Number) -> Scalar:
        return self.compare("<", other)

    def __le__(self, other: Number) -> Scalar:
        return self.compare("<=", other)

    def __gt__(self, other: Number) -> Scalar:
        return self.compare(">", other)

    def __ge__(self, other: Number) -> Scalar:
        return self.compare(">=", other)

    def is_nan(self) -> Scalar:
        return self.compare("!=", self)

    def max(self, other: Number) -> Scalar:
        return self._arith(other, "maximumf", "maxsi", "maxui")

    def min(self, other: Number) -> Scalar:
        return self._arith(other, "minimumf", "minsi", "minui")

    def where(self, condition: Scalar, otherwise: Number) -> Scalar:
        operands = [condition.value, self.value, self.like(otherwise).value]
        return Scalar(emit("arith.select", operands, self.value.type), self.type)

    def unsigned(self) -> Scalar:
        """The same bits."""
        return Scalar(self.value, ir.IntegerType.get_unsigned(bits(self.type)))

    def to(self, type: ir.Type) -> Scalar:
        """As C converts: an integer wraps, and a float must be in an integer's range."""
        source, wider = self.type, bits(type) > bits(self.type)
        if signless(source) == signless(type):
            return Scalar(self.value, type)
        if is_float(source) and is_float(type):
            if bits(source) == bits(type):
                return self.to(roomy(source)).to(type)
            name = "extf" if wider else "truncf"
        elif is_float(source):
            name = "fptoui" if is_unsigned(type) else "fptosi"
        elif isinstance(source, ir.IndexType) and is_float(type):
            return self.to(integer(32)).to(type)
        elif is_float(type):
            name = "uitofp" if is_unsigned(source) else "sitofp"
        elif isinstance(source, ir.IndexType) or isinstance(type, ir.IndexType):
            name = "index_castui" if is_unsigned(source) else "index_cast"
        else:
            name = "trunci" if not wider else "extui" if is_unsigned(source) else "extsi"
        return Scalar(emit(f"arith.{name}", [self.value], signless(type)), type)

    def saturated(self, type: ir.Type) -> Scalar:
        """An integer, as the nearest one of a narrower type."""
        low, high = limits(type)
        return self.max(low).min(high).to(type)


Number: TypeAlias = "Scalar | float"


def literal(number: float, type: ir.Type) -> ir.Attribute:
    if isinstance(type, ir.FloatType):
        return ir.FloatAttr.get(type, float(number))
    half = 1 << (bits(type) - 1)
    return ir.IntegerAttr.get(signless(type), (int(number) + half) % (2 * half) - half)


def constant(number: float, type: ir.Type) -> Scalar:
    return Scalar(emit("arith.constant", [], signless(type), value=literal(number, type)), type)
