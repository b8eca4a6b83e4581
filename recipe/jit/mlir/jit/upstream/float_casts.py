"""Casts to and from floats that round once, in the mode that they name, whatever the processor.

LLVM takes an integer to bf16 through f32, and leaves other casts to bf16 to a library that does the same, or to an
instruction that flushes subnormal numbers. It takes a rounding mode for a promise about the processor's state.
"""

import math

from mlir import ir

from ..core.formulas import substitute
from ..core.terms import HALVES, Term, element

_MODES = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")


def _step(y: Term, steps: Term) -> Term:
    """The float that is `steps` further from zero."""
    return (y.bits + steps).cast("bitcast", y.element)


def _odd(x: Term) -> Term:
    """As f32, whose last bit is set if anything was lost. A second rounding then gives what a single one would."""
    y = x.to("f32")
    back = y.to(x.element)
    cut = y.bits + (abs(back) > abs(x)).cast("extsi", "i32")
    return (cut | back.compare("one", x).cast("extui", "i32")).cast("bitcast", "f32")


def _nearest(x: Term, target: str) -> Term:
    if target in HALVES and x.width > 32:
        x = _odd(x)
    if (x.element, target) != ("f32", "bf16"):
        return x.to(target)
    bits = x.bits
    top = bits >> 16
    rounded = x.is_nan().choose(top | 0x40, (bits + 0x7FFF + (top & 1)) >> 16)
    return rounded.cast("trunci", "i16").cast("bitcast", target)


def _directed(x: Term, y: Term, mode: str) -> Term:
    """`y` is nearest to `x`."""
    back, zero = y.to(x.element), y.bits.like(0)
    grew, shrank = abs(back) > abs(x), abs(back) < abs(x)
    if mode == "to_nearest_away":
        further = _step(y, zero.like(1))
        return (shrank & (x - back).equals(further.to(x.element) - x)).choose(further, y)
    inward = grew.choose(-1, zero)
    if mode == "toward_zero":
        return _step(y, inward)
    return _step(y, (x > 0 if mode == "upward" else x < 0).choose(shrank.choose(1, zero), inward))


def _truncate(op: ir.Operation, x: Term) -> Term | None:
    target = str(element(op.result.type))
    if target not in (*HALVES, "f32", "f64"):
        return None
    if "roundingmode" in op.attributes:
        mode, y = _MODES[ir.IntegerAttr(op.attributes["roundingmode"]).value], _nearest(x, target)
        return y if mode == _MODES[0] else _directed(x, y, mode)
    return _nearest(x, target) if target == "bf16" or (target == "f16" and x.width > 32) else None


def _from_integer(op: ir.Operation, n: Term) -> Term | None:
    target = str(element(op.result.type))
    if target == "f64" and n.width > 53:
        # The sum keeps upstream from merging this rounding with a later one, which it does not do for a constant.
        return n.cast(op.name, target) + 0.0
    if target != "bf16":
        return None
    x = n.cast(op.name, "f32" if n.width <= 24 else "f64")
    if 53 < n.width <= 64:
        odd = n.has_bits(0x7FF).choose((n & ~0x7FF) | 0x800, n)
        x = (abs(x) < 2.0**53).choose(x, odd.cast(op.name, "f64"))
    return _nearest(x, target)


def _to_integer(op: ir.Operation, x: Term) -> Term | None:
    """To LLVM a result that does not fit is poison, on which no check of an index holds. It gets what x86 gives."""
    width = ir.IntegerType(element(op.result.type)).width
    if width > 64 or x.width < 16:
        return None
    x, whole = x.to("f32") if x.width < 32 else x, 32 if width <= 32 else 64
    limit = math.ldexp(1, whole - 1)
    if op.name == "arith.fptoui" and width >= 32:
        x = ((x >= limit) & (x < 2 * limit)).choose(x - 2 * limit, x)
    return (abs(x) < limit).choose(x, -limit).cast("fptosi", f"i{whole}").cast("trunci", f"i{width}")


def spell_out(module: ir.Module) -> bool:
    rules = {
        "arith.truncf": _truncate,
        **dict.fromkeys(("arith.sitofp", "arith.uitofp"), _from_integer),
        **dict.fromkeys(("arith.fptosi", "arith.fptoui"), _to_integer),
    }
    return substitute(module, rules)
