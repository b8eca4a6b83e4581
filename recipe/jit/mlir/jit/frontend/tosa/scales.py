"""Rescale in 32 bits, where constant shifts allow it. Only the product is wider, and the results are the same.

With v = x * multiplier >> 31, a shift of 32 or more gives ((v >> shift - 32) + 1) >> 1. For a smaller one, x is first
shifted left by the difference. DOUBLE_ROUND rounds v to the nearest, and takes 1 from it if x is negative.
"""

from collections.abc import Mapping

import numpy as np
from mlir import ir

from . import literals
from .scalars import Scalar, bits, emit, integer, is_unsigned
from .tensors import Tensor

_MOST = (1 << 31) - 1
_SATURATING = (
    1 << 20
)  # the least multiplier with which a clamped x still gives a result beyond 16 bits and a zero point


def terms(multiplier: Tensor, shift: Tensor, twice: bool, source: int, target: int) -> dict[str, Tensor] | None:
    """The constants that `scaled` needs, or None if it would not be exact.

    `source` counts the bits of x with its sign, and `target` those of the result. A multiplier that cannot be read is
    taken not to be negative, as TOSA requires.
    """
    factors, shifts = literals.elements(multiplier.value), literals.elements(shift.value)
    if shifts is None or source > 32 or bits(multiplier.element) > 32 or is_unsigned(multiplier.element):
        return None
    if not len(shifts) or (factors is not None and (len(factors) != len(shifts) or (factors < 0).any())):
        return None
    shifts = np.where(shifts < 0, 63, np.minimum(shifts, 63))
    if target == 32 and (shifts == 31).all():
        return {"rounding": _constant(np.full(len(shifts), 1 << 30), 64)}
    overflows = shifts < source
    if overflows.any():
        if factors is None or target > 16 or shifts.min() < 2:
            return None
        if (overflows & (factors > 0) & (factors < _SATURATING)).any():
            return None
    left, doubled = np.maximum(32 - shifts, 0), twice & (shifts > 31)
    found = {"right": _constant(np.maximum(shifts - 32, 0), 32)}
    if left.any():
        found["left"] = _constant(left, 32)
    if overflows.any():
        high = np.where(overflows, _MOST >> left, _MOST)
        found |= {"low": _constant(~high, 32), "high": _constant(high, 32)}
    if doubled.any():
        found |= {"twice": _constant(doubled * -1, 32), "rounding": _constant(doubled * (1 << 30), 64)}
    return found


def _constant(numbers: "np.typing.NDArray[np.int64]", width: int) -> Tensor:
    type = ir.RankedTensorType.get([len(numbers)], integer(width))
    literal = ir.DenseElementsAttr.get(numbers.astype(f"int{width}"), type=type)
    return Tensor(emit("arith.constant", [], type, value=literal), [len(numbers)], integer(width))


def scaled(x: Scalar, given: Mapping[str, Scalar]) -> Scalar:
    """`given` has a channel's multiplier and terms. With the term "right", the result is within 2^30 of zero."""
    x, wide = x.to(integer(32)), integer(64)
    if "high" in given:
        x = x.max(given["low"]).min(given["high"])
    if "left" in given:
        x <<= given["left"]
    v = (x.to(wide) * given["multiplier"].to(wide) + given.get("rounding", 0) >> 31).to(x.type)
    if "twice" in given:
        v += x >> 31 & given["twice"]
    return (v >> given["right"]) + 1 >> 1 if "right" in given else v
