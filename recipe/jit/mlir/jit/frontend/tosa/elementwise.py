"""The ops that compute each element from the same element of their operands."""

import operator
from collections.abc import Callable

from mlir import ir

from .scalars import Scalar, bits, constant, is_float, is_unsigned, limits, roomy
from .shapes import broadcast
from .sites import Site, rule
from .tensors import Tensor


def _math(name: str) -> Callable[..., Scalar]:
    return lambda x, *others: x.apply(f"math.{name}", *others)


def _logical_shift(name: str) -> Callable[[Scalar, Scalar], Scalar]:
    """TOSA leaves a shift by the whole width or more undefined, and LLVM would make poison of it."""

    def shift(x: Scalar, amount: Scalar) -> Scalar:
        amount, last = amount.unsigned(), bits(x.type) - 1
        return x.apply(name, amount.min(last)).where(amount <= last, 0)

    return shift


_OF_NUMBERS: dict[str, Callable[..., Scalar]] = {
    "abs": lambda x: x.apply("math.absf") if is_float(x.type) else x if is_unsigned(x.type) else x.max(-x),
    "add": operator.add,
    "sub": operator.sub,
    "equal": lambda x, y: x.compare("==", y),
    "greater": operator.gt,
    "greater_equal": operator.ge,
}
_OF_INTEGERS: dict[str, Callable[..., Scalar]] = {
    **dict.fromkeys(("bitwise_and", "logical_and"), operator.and_),
    **dict.fromkeys(("bitwise_or", "logical_or"), operator.or_),
    **dict.fromkeys(("bitwise_xor", "logical_xor"), operator.xor),
    **dict.fromkeys(("bitwise_not", "logical_not"), operator.invert),
    "clz": _math("ctlz"),
    "intdiv": operator.truediv,
    "logical_left_shift": _logical_shift("arith.shli"),
    "logical_right_shift": _logical_shift("arith.shrui"),
}
_OF_FLOATS: dict[str, Callable[..., Scalar]] = {
    **{name: _math(name) for name in ("ceil", "cos", "erf", "exp", "floor", "log", "rsqrt", "sin", "tanh")},
    "pow": _math("powf"),
    "reciprocal": lambda x: x.like(1) / x,
    "sigmoid": lambda x: x.like(1) / ((-x).apply("math.exp") + 1),
}


@rule(*_OF_NUMBERS)
def of_numbers(site: Site, *operands: Tensor) -> Tensor:
    return broadcast(site, _OF_NUMBERS[site.name], *operands)


@rule(*_OF_INTEGERS)
def of_integers(site: Site, *operands: Tensor) -> Tensor:
    site.integers(*operands)
    return broadcast(site, _OF_INTEGERS[site.name], *operands)


@rule(*_OF_FLOATS)
def of_floats(site: Site, *operands: Tensor) -> Tensor:
    site.floats(*operands)
    return broadcast(site, lambda *items: _OF_FLOATS[site.name](*(x.to(roomy(x.type)) for x in items)), *operands)


@rule("arithmetic_right_shift")
def arithmetic_right_shift(site: Site, x: Tensor, amounts: Tensor) -> Tensor:
    def shifted(a: Scalar, amount: Scalar) -> Scalar:
        if is_unsigned(a.type):
            return _logical_shift("arith.shrui")(a, amount)
        return a >> amount.unsigned().min(bits(a.type) - 1)

    def rounded(a: Scalar, amount: Scalar) -> Scalar:
        return shifted(a, amount) + (shifted(a, amount - 1) & 1).where(amount.compare("!=", 0), 0)

    site.integers(x, amounts)
    return broadcast(site, rounded if site.flag("round") else shifted, x, amounts)


def extreme(site: Site, element: ir.Type, largest: bool) -> tuple[float, Callable[[Scalar, Scalar], Scalar]]:
    """What a search starts from, and the function that chooses between two numbers."""
    choose = Scalar.max if largest else Scalar.min
    if site.ignores_nan(element):
        return float("nan"), lambda a, b: b.where(a.is_nan(), a.where(b.is_nan(), choose(a, b)))
    return limits(element)[not largest], choose


@rule("maximum", "minimum")
def maximum(site: Site, x: Tensor, y: Tensor) -> Tensor:
    return broadcast(site, extreme(site, x.element, site.name == "maximum")[1], x, y)


@rule("clamp")
def clamp(site: Site, x: Tensor) -> Tensor:
    def body(a: Scalar) -> Scalar:
        low = a.like(site.number("min_val"))
        clamped = a.min(site.number("max_val")).max(low)
        return low.where(a.is_nan(), clamped) if site.ignores_nan(a.type) else clamped

    return broadcast(site, body, x)


@rule("select")
def select(site: Site, condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return broadcast(site, lambda chosen, a, b: a.where(chosen, b), condition, x, y)


def _nearest_integer(x: Scalar, type: ir.Type) -> Scalar:
    """Ties go to the even one, and NaN to 0. A float may not hold the largest integer, but it holds the next."""
    low, high = limits(type)
    x = x.to(roomy(x.type)).apply("math.roundeven")
    below, above = x < low, x >= high + 1
    inside = x.like(0).where(below | above | x.is_nan(), x).to(type)
    return constant(high, type).where(above, constant(low, type).where(below, inside))


@rule("cast")
def cast(site: Site, x: Tensor) -> Tensor:
    def body(a: Scalar) -> Scalar:
        if bits(site.element) == 1:
            return a.compare("!=", 0)
        if is_float(a.type):
            return a if is_float(site.element) else _nearest_integer(a, site.element)
        return a.unsigned() if site.flag("input_unsigned") else a  # an attribute of later versions of TOSA

    return x if x.element == site.element else broadcast(site, body, x)
