"""The reductions whose terms may be taken in any order."""

import math
from dataclasses import dataclass

from mlir import ir

from ...core.editing import producer, users
from ...core.terms import Term, constant, emit, integer, width
from .memory import Lanes
from .nest import Nest

_KINDS = {
    **{f"arith.{name}{suffix}": name for name in ("add", "mul") for suffix in "fi"},
    **{f"arith.{name}i": name for name in ("and", "or", "xor")},
    **{f"arith.{name}": name for name in ("maxsi", "maxui", "minsi", "minui", "maxnumf", "minnumf")},
    "arith.maximumf": "maxsi",
    "arith.minimumf": "minsi",
}
_FRACTION = {32: 23, 64: 52}  # bits, by the width of the float


@dataclass(frozen=True)
class Fold:
    """A maximum or minimum of floats is taken of integer keys, since x86 needs six instructions for IEEE 754's.

    The keys are ordered as the floats are, -0 below +0, but every NaN wraps round to the end that wins.
    """

    name: str
    term: ir.Value

    @property
    def _shift(self) -> int:
        sign = {"arith.maximumf": -1, "arith.minimumf": 1}.get(self.name)
        return sign * ((1 << _FRACTION[width(self.term.type)]) - 1) if sign else 0

    def key(self, x: Term) -> Term:
        return _flip(x.bits) + self._shift if self._shift else x

    def number(self, key: Term) -> Term:
        return _flip(key - self._shift).cast("bitcast", self.term.type) if self._shift else key

    def combine(self, a: Term, b: Term) -> Term:
        """Of keys."""
        return a.apply(f"arith.{_KINDS[self.name]}" if self._shift else self.name, b)

    def neutral(self, lanes: Lanes) -> Term:
        kind, bits = _KINDS[self.name], width(self.term.type)
        numbers = {"add": -0.0, "mul": 1, "and": -1, "minui": -1, "maxsi": 1 << bits - 1, "minsi": (1 << bits - 1) - 1}
        number = math.nan if kind.endswith("numf") else numbers.get(kind, 0)
        return constant(number, lanes.of(integer(bits) if self._shift else self.term.type))

    def total(self, keys: Term) -> Term:
        attributes = {"kind": ir.Attribute.parse(f"#vector.kind<{_KINDS[self.name]}>")}
        attributes |= {"fastmath": ir.Attribute.parse("#arith.fastmath<reassoc>")} if keys.is_float else {}
        if self.name != "arith.addf":
            return emit("vector.reduction", [keys], keys.type.element_type, **attributes)[0]
        # Upstream would start from +0, which is not neutral.
        return emit("vector.reduction", [keys, constant(-0.0, self.term.type)], self.term.type, **attributes)[0]


def _flip(bits: Term) -> Term:
    """Reverses the order of the negative numbers. It is its own inverse."""
    return bits ^ bits.apply("arith.shrsi", bits.width - 1) >> 1


def folds_of(nest: Nest) -> list[Fold]:
    """One for each output, or none."""
    found = []
    for old, new in zip(nest.outputs, nest.results, strict=True):
        op = producer(new)
        if op is None or op.name not in _KINDS or users(old) != [op] or len(users(new)) != 1:
            return []
        if isinstance(new.type, ir.FloatType) and width(new.type) not in _FRACTION:
            return []
        found.append(Fold(op.name, next(value for value in op.operands if value != old)))
    return [] if any(fold.term in nest.outputs for fold in found) else found
