"""exp, erf and tanh of f32 as arithmetic, which LLVM vectorises where it would call libm for each element.

The coefficients are weighted least-squares fits, iterated towards the least maximum relative error.
"""

from collections.abc import Callable, Sequence
from functools import partial

from mlir import ir

from ..core.editing import body, call, children, link, replace, walk
from ..core.terms import Operand, Term, before, element, emit
from ..upstream import math_ops

_EXP = (1.0, 1.0, 0.499999934, 0.166665205, 0.0416683899, 0.00836873597, 0.00138145594)
# For x * p(x^2) / q(x^2): p, q, and the x beyond which the function rounds to 1.
_ODD = {
    "erf": (
        (1.12837915, 0.190406756, 0.0527487658, 0.00376563042, 0.000284883208, 2.05008746e-06),
        (1.0, 0.502076335, 0.114109235, 0.0149692436, 0.0011625391, 3.8091742e-05),
        3.92,
    ),
    "tanh": (
        (1.0, 0.133803745, 0.0034948144, 2.05963254e-05, 1.33369123e-08),
        (1.0, 0.467136899, 0.0258740397, 0.000328436855, 7.7693108e-07),
        9.01,
    ),
}


def _multiply_add(a: Term, b: Operand, c: Operand) -> Term:
    """Fused, where the processor can."""
    contract = ir.Attribute.parse("#arith.fastmath<contract>")
    (product,) = emit("arith.mulf", [a, a.like(b)], a.type, fastmath=contract)
    return emit("arith.addf", [product, a.like(c)], a.type, fastmath=contract)[0]


def _polynomial(x: Term, coefficients: Sequence[float]) -> Term:
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = _multiply_add(total, x, coefficient)
    return total


def _exp(x: Term) -> Term:
    # x = n ln 2 + r. Adding 1.5 * 2^23 rounds n into the low bits, with twice the exponent's bias.
    # 2^n is applied in two halves, so that results overflow and underflow as they should.
    x = (x < -104).choose(-104, x)
    x, magic = (x > 89).choose(89, x), 12582912.0 + 254
    shifted = _multiply_add(x, 1.442695041, magic)
    n = shifted - magic
    r = _multiply_add(n, 2.12194440e-4, _multiply_add(n, -0.693359375, x))
    half = shifted.bits >> 1
    first, second = ((part << 23).cast("bitcast", "f32") for part in (half, shifted.bits - half))
    return _polynomial(r, _EXP) * first * second


def _odd(p: tuple[float, ...], q: tuple[float, ...], limit: float, x: Term) -> Term:
    size, square = abs(x), x * x
    ratio = size * _polynomial(square, p) / _polynomial(square, q)
    return ((size >= limit) | (ratio > 1)).choose(1, ratio).signed_as(x)


_FORMULAS: dict[str, Callable[..., Term]] = {
    "math.exp": _exp,
    **{f"math.{name}": partial(_odd, *terms) for name, terms in _ODD.items()},
}
_INSTRUCTIONS = ("absf", "absi", "ceil", "copysign", "floor", "fma", "round", "roundeven", "rsqrt", "sqrt", "trunc")

VECTORISED = frozenset({*_FORMULAS, *(f"math.{name}" for name in _INSTRUCTIONS)})
"""The math ops that need no call for each lane of a vector with one axis, if its floats are f32."""


def needs_no_call(op: ir.Operation) -> bool:
    """Whether a math op of scalars would need none as an op of vectors."""
    if op.name in _FORMULAS:
        return isinstance(op.result.type, ir.F32Type)
    return op.name in VECTORISED or math_ops.is_short_power(op)


def _suffix(type: ir.Type) -> str | None:
    """Of the name of the function for this type, if there is one."""
    if not isinstance(element(type), ir.F32Type):
        return None
    if isinstance(type, ir.VectorType):
        return f".x{type.shape[0]}" if type.rank == 1 and not type.scalable else None
    return ""


def _define(module: ir.Module, name: str, op: ir.Operation) -> None:
    parameters = ", ".join(f"%x{n}: {value.type}" for n, value in enumerate(op.operands))
    text = f"""func.func private @{name}({parameters}) -> {op.result.type}
      attributes {{passthrough = ["alwaysinline"]}} {{ return %x0 : {op.result.type} }}"""
    scratch = ir.Module.parse(text)
    block = body(children(scratch.body)[0])
    (end,) = children(block)
    with before(end):
        end.operands[0] = _FORMULAS[op.name](*map(Term, block.arguments)).value
    link(module, scratch)


def substitute(module: ir.Module) -> None:
    math_ops.use_libm(module)
    defined = set()
    for op in walk(module.operation, *_FORMULAS):
        if op.name not in _FORMULAS or (suffix := _suffix(op.result.type)) is None:
            continue
        name = f"jit.{op.name.removeprefix('math.')}{suffix}"
        if name not in defined:
            defined.add(name)
            _define(module, name, op)
        replace(op, call(op, name, list(op.operands), op.result.type).results)
