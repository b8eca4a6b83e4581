"""The elementary functions of f32 as arithmetic, where LLVM would call libm for each element."""

from collections.abc import Callable
from functools import partial

from mlir import ir

from ..core import formulas
from ..core.editing import body, call, children, link, replace, walk
from ..core.terms import Term, before, element, literal
from ..formulas import circular, exponential, quick
from ..upstream import math_ops


def _sparing_nan(formula: Callable[[Term], Term]) -> Callable[[Term], Term]:
    """For a formula that casts its argument to an integer, which for a NaN is poison to LLVM."""
    return lambda x: x.is_nan().choose(x, formula(x))


_FORMULAS: dict[str, Callable[..., Term]] = {
    **{f"math.{name}": getattr(quick, name) for name in ("atan2", "cbrt", "erf", "exp", "exp2", "log", "tanh")},
    **{f"math.{name}": getattr(circular, name) for name in ("acos", "asin", "atan")},
    **{f"math.{name}": partial(getattr(circular, name), reduce=quick.quarter_turns) for name in ("cos", "sin", "tan")},
    **{f"math.{name}": getattr(exponential, name) for name in ("acosh", "asinh", "atanh", "log1p")},
    **{f"math.{name}": _sparing_nan(getattr(exponential, name)) for name in ("cosh", "erfc", "expm1", "sinh")},
    **{f"math.log{base}": partial(exponential.to_base, base=base) for base in (2, 10)},
    "math.powf": quick.power,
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


def _constant_power(_: ir.Operation, x: Term, y: Term) -> Term | None:
    exponent = literal(y.value)
    return (
        quick.constant_power(x, exponent.value) if x.element == "f32" and isinstance(exponent, ir.FloatAttr) else None
    )


def substitute(module: ir.Module) -> None:
    formulas.substitute(module, {"math.powf": _constant_power})
    defined = set()
    for op in walk(module.operation, *_FORMULAS):
        if op.name not in _FORMULAS or (suffix := _suffix(op.result.type)) is None:
            continue
        name = f"jit.{op.name.removeprefix('math.')}{suffix}"
        if name not in defined:
            defined.add(name)
            _define(module, name, op)
        replace(op, call(op, name, list(op.operands), op.result.type).results)
    math_ops.use_libm(module)
