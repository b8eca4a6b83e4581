"""exp, erf and tanh of f32 as arithmetic, which LLVM vectorises where it would call libm for each element.

The coefficients are weighted least-squares fits, iterated towards the least maximum relative error.
"""

from mlir import ir

from ..core.editing import call, link, replace, walk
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


def _constants(**values: float) -> str:
    return "\n".join(f"%{name} = arith.constant {value:.9e} : f32" for name, value in values.items())


def _multiply_add(result: str, a: str, b: str, c: str) -> str:
    return f"""%{result}_product = arith.mulf %{a}, %{b} fastmath<contract> : f32
      %{result} = arith.addf %{result}_product, %{c} fastmath<contract> : f32"""


def _polynomial(name: str, coefficients: tuple[float, ...], x: str) -> str:
    """Defines `%<name>0`."""
    top = len(coefficients) - 1
    lines = [_constants(**{f"{name}{n}" if n == top else f"{name}_c{n}": c for n, c in enumerate(coefficients)})]
    lines += [_multiply_add(f"{name}{n}", f"{name}{n + 1}", x, f"{name}_c{n}") for n in reversed(range(top))]
    return "\n".join(lines)


def _clamp(result: str, x: str, low: float, high: float) -> str:
    """A NaN passes."""
    return f"""{_constants(**{f"{result}_low": low, f"{result}_high": high})}
      %{result}_under = arith.cmpf olt, %{x}, %{result}_low : f32
      %{result}_raised = arith.select %{result}_under, %{result}_low, %{x} : f32
      %{result}_over = arith.cmpf ogt, %{result}_raised, %{result}_high : f32
      %{result} = arith.select %{result}_over, %{result}_high, %{result}_raised : f32"""


def _exp() -> str:
    # x = n ln 2 + r. Adding 1.5 * 2^23 rounds n into the low bits, with twice the exponent's bias.
    # 2^n is applied in two halves, so that results overflow and underflow as they should.
    return f"""{_clamp("z", "x", -104.0, 89.0)}
      {_constants(log2e=1.442695041, magic=12582912.0 + 254, high=-0.693359375, low=2.12194440e-4)}
      {_multiply_add("shifted", "z", "log2e", "magic")}
      %n = arith.subf %shifted, %magic : f32
      {_multiply_add("rough", "n", "high", "z")}
      {_multiply_add("r", "n", "low", "rough")}
      {_polynomial("p", _EXP, "r")}
      %one = arith.constant 1 : i32
      %mantissa = arith.constant 23 : i32
      %bits = arith.bitcast %shifted : f32 to i32
      %half = arith.shrui %bits, %one : i32
      %rest = arith.subi %bits, %half : i32
      %half_bits = arith.shli %half, %mantissa : i32
      %rest_bits = arith.shli %rest, %mantissa : i32
      %first = arith.bitcast %half_bits : i32 to f32
      %second = arith.bitcast %rest_bits : i32 to f32
      %scaled = arith.mulf %p0, %first : f32
      %y = arith.mulf %scaled, %second : f32"""


def _odd(p: tuple[float, ...], q: tuple[float, ...], limit: float) -> str:
    return f"""{_constants(limit=limit, one=1.0)}
      %size = math.absf %x : f32
      %square = arith.mulf %x, %x : f32
      {_polynomial("p", p, "square")}
      {_polynomial("q", q, "square")}
      %top = arith.mulf %size, %p0 : f32
      %ratio = arith.divf %top, %q0 : f32
      %far = arith.cmpf oge, %size, %limit : f32
      %over = arith.cmpf ogt, %ratio, %one : f32
      %saturated = arith.ori %far, %over : i1
      %magnitude = arith.select %saturated, %one, %ratio : f32
      %y = math.copysign %magnitude, %x : f32"""


def substitute(module: ir.Module) -> None:
    math_ops.use_libm(module)
    linked = set()
    for op in walk(module.operation, "math.exp", "math.erf", "math.tanh"):
        name = op.name.removeprefix("math.")
        if name not in ("exp", *_ODD) or not isinstance(op.result.type, ir.F32Type):
            continue
        if name not in linked:
            linked.add(name)
            text = f"""func.func private @jit.{name}(%x: f32) -> f32 attributes {{passthrough = ["alwaysinline"]}} {{
              {_exp() if name == "exp" else _odd(*_ODD[name])}
              return %y : f32 }}"""
            link(module, text)
        replace(op, call(op, f"jit.{name}", list(op.operands), op.result.type).results)
