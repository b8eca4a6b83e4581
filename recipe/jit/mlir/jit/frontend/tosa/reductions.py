"""The ops that reduce one axis, and the Fourier transforms, which reduce two."""

import math
import operator
from collections.abc import Callable

from .elementwise import extreme
from .scalars import Scalar, is_float, roomy
from .shapes import reshaped
from .sites import Site, rule
from .tensors import Size, Tensor, cast, converted, filled, fold, index, nest, position

_STEPS: dict[str, tuple[float, Callable[[Scalar, Scalar], Scalar]]] = {
    "reduce_all": (1, operator.and_),
    "reduce_any": (0, operator.or_),
    "reduce_product": (1, operator.mul),
    "reduce_sum": (0, operator.add),
}


@rule(*_STEPS, "reduce_max", "reduce_min")
def reduce(site: Site, x: Tensor) -> Tensor:
    if site.name in ("reduce_all", "reduce_any"):
        site.integers(x)
    axis = site.axis(x)
    if not x.rank:
        return x
    start, step = _STEPS.get(site.name) or extreme(site, x.element, site.name == "reduce_max")
    room = roomy(x.element) if is_float(x.element) and site.name in _STEPS else x.element
    before, after = x.sizes[:axis], x.sizes[axis + 1 :]
    total = fold(filled([*before, *after], room, start), [axis], lambda a, b: step(a.to(room), b), (x, range(x.rank)))
    return reshaped(site, converted(total, x.element), [*before, 1, *after])


@rule("argmax")
def argmax(site: Site, x: Tensor) -> Tensor:
    """The first of equal numbers wins. A NaN beats every number, or loses to every number if it is ignored."""
    if not x.rank:
        site.refuse("its operand has no axis")
    axis = site.axis(x)
    sizes = [*x.sizes[:axis], *x.sizes[axis + 1 :]]

    def step(a: Scalar, winner: Scalar, best: Scalar) -> list[Scalar]:
        better = a > best
        if is_float(a.type):
            better = ~((a <= best) | (a if site.ignores_nan(a.type) else best).is_nan())
        return [position(axis).to(site.element).where(better, winner), a.where(better, best)]

    starts = [filled(sizes, site.element, 0), filled(sizes, x.element, extreme(site, x.element, True)[0])]
    return nest([(x, range(x.rank))], starts, step, [axis])[0]


@rule("fft2d", "rfft2d")
def fourier(site: Site, *parts: Tensor) -> list[Tensor]:
    site.floats(*parts)
    whole = [site.same(a, b) for a, b in zip(parts[0].sizes, parts[-1].sizes, strict=True)]
    batch, height, width = whole
    room = roomy(parts[0].element)
    turn = math.tau if site.flag("inverse") else -math.tau

    def share(loop: int, size: Size) -> Scalar:
        """Whole turns are dropped while the numbers are still exact."""
        count = index(size).apply("arith.maxui", 1)
        return (position(loop) * position(loop + 2) % count).to(room) / count.to(room)

    def step(*items: Scalar) -> list[Scalar]:
        *given, real, imaginary = (item.to(room) for item in items)
        angle = (share(1, height) + share(2, width)) * turn
        cos, sin = angle.apply("math.cos"), angle.apply("math.sin")
        if len(given) == 2:
            return [real + (given[0] * cos - given[1] * sin), imaginary + (given[0] * sin + given[1] * cos)]
        # Where every angle is a multiple of pi, the result is real.
        is_real = (position(1) * 2 % index(height).apply("arith.maxui", 1)).compare("==", 0)
        is_real &= (position(2) * 2 % index(width).apply("arith.maxui", 1)).compare("==", 0)
        return [real + given[0] * cos, imaginary + sin.like(0).where(is_real, given[0] * sin)]

    sizes = [batch, height, width if len(parts) == 2 else width // 2 + 1]
    sums = nest([(cast(x, whole), [0, 3, 4]) for x in parts], [filled(sizes, room, 0) for _ in "ri"], step, [3, 4])
    return [converted(total, site.element) for total in sums]
