"""The ops of the math dialect that upstream folds wrongly, lowers imprecisely or cannot lower."""

import itertools
import math
from functools import reduce

from mlir import ir

from ..core.editing import call, insert, link
from ..core.formulas import substitute
from ..core.terms import Term, element, literal

_SMALLEST_NORMAL = {"f16": 2.0**-14, "bf16": 2.0**-126, "f32": 2.0**-126, "f64": 2.0**-1022}
_SUFFIXES = {32: "f", 64: "", 80: "l", 128: "f128"}  # of libm's names
_MOST_FACTORS = 8  # each costs up to a unit in the last place


def _atan2(op: ir.Operation, y: Term, x: Term) -> Term:
    # It has no constants, since it may be on tensors of any size.
    origin = x.equals(-x) & y.equals(-y)
    return y.apply(op.name, origin.choose(origin.cast("uitofp", x.element).signed_as(x), x))


def avoid_origin(module: ir.Module) -> bool:
    """Upstream folds atan2 of two zeros to NaN. With 1 or -1 for x, the angle is the same."""
    return substitute(module, {"math.atan2": _atan2})


def _is_normal(_: ir.Operation, x: Term) -> Term | None:
    return (abs(x) >= _SMALLEST_NORMAL[x.element]) & (abs(x) < math.inf) if x.element in _SMALLEST_NORMAL else None


def spell_out(module: ir.Module) -> bool:
    """Upstream lowers some of these for no type, and the others not for vectors of several axes."""
    return substitute(
        module,
        {
            "math.isnan": lambda _, x: x.is_nan(),
            "math.isinf": lambda _, x: abs(x).equals(math.inf),
            "math.isfinite": lambda _, x: abs(x) < math.inf,
            "math.isnormal": _is_normal,
            "math.clampf": lambda _, x, low, high: x.apply("arith.minimumf", high).apply("arith.maximumf", low),
            "math.sincos": lambda _, x: (x.apply("math.sin"), x.apply("math.cos")),
        },
    )


def _literal(n: Term) -> int | None:
    found = literal(n.value)
    return int(found.value) if isinstance(found, ir.IntegerAttr) else None


def is_short_power(op: ir.Operation) -> bool:
    """Whether `use_libm` makes a few products of it."""
    count = _literal(Term(op.operands[1])) if op.name == "math.fpowi" else None
    return count is not None and abs(count) <= _MOST_FACTORS


def _power(_: ir.Operation, x: Term, n: Term) -> Term | None:
    if x.width > 64:
        return None
    if (count := _literal(n)) is not None and abs(count) <= _MOST_FACTORS:
        base = x.like(1) / x if count < 0 else x
        return reduce(Term.__mul__, [base] * abs(count), x.like(1))
    # The sign is apart, because a large odd exponent is even as a float.
    size = abs(x).to("f64").apply("math.powf", n.cast("sitofp", "f64")).to(x.element)
    return n.has_bits(1).choose(size.signed_as(x), size)


def use_libm(module: ir.Module) -> bool:
    """For the CPU. Upstream takes expm1 for exp(x) - 1, and a power for a product whose error grows with its length."""

    def expm1(op: ir.Operation, x: Term) -> Term | None:
        wide = x.to("f32") if x.width < 32 else x
        name, scalar, type = f"expm1{_SUFFIXES[wide.width]}", element(wide.type), wide.type
        if name not in linked:
            linked.add(name)
            link(module, f"func.func private @{name}({scalar}) -> {scalar}")
        if not isinstance(type, ir.VectorType):
            return Term(call(op, name, [wide.value], scalar).result).to(x.element)
        whole = wide.value
        for lane in itertools.product(*map(range, type.shape)):
            at = ir.DenseI64ArrayAttr.get(list(lane))
            part = insert(op, "vector.extract", [wide.value], scalar, static_position=at).result
            part = call(op, name, [part], scalar).result
            whole = insert(op, "vector.insert", [part, whole], type, static_position=at).result
        return Term(whole).to(x.element)

    linked: set[str] = set()
    return substitute(module, {"math.expm1": expm1, "math.fpowi": _power})
