"""The elementwise ops that have zero points, scales or tables."""

from mlir import ir

from . import literals, scales
from .scalars import Scalar, bits, integer, is_float, is_unsigned, limits, roomy
from .shapes import broadcast
from .sites import Site, rule
from .tensors import Tensor, cast, compute, converted, each


def centred(site: Site, x: Tensor, zero_point: Tensor, element: ir.Type) -> Tensor:
    """`x` less its zero point, in a wider type."""
    if literals.uniform(zero_point.value) == 0:
        return converted(x, element)
    zero = site.scalar(zero_point).to(element)
    return each(x, element, lambda a: a.to(element) - zero)


def scaled(x: Scalar, multiplier: Scalar, shift: Scalar, twice: bool = False) -> Scalar:
    """`x * multiplier / 2**shift`, to the nearest i64. Rounding `twice` is TOSA's DOUBLE_ROUND."""
    wide = integer(64)
    x, shift = x.to(wide), shift.unsigned().min(63).to(wide)
    half = (x.like(1) << shift).apply("arith.shrui", 1)
    if twice:
        half += x.like(1 << 30).where(x >= 0, -(1 << 30)).where(shift > 31, 0)
    return (x * multiplier.to(wide) + half) >> shift


@rule("apply_scale")
def apply_scale(site: Site, *operands: Tensor | Scalar) -> Tensor | Scalar:
    def body(x: Scalar, multiplier: Scalar, shift: Scalar) -> Scalar:
        return scaled(x, multiplier, shift, site.mode("rounding_mode", "DOUBLE_ROUND")).to(site.element)

    tensors = [x for x in operands if isinstance(x, Tensor)]
    return broadcast(site, body, *tensors) if tensors else body(*(x for x in operands if isinstance(x, Scalar)))


@rule("rescale")
def rescale(site: Site, x: Tensor, multiplier: Tensor, shift: Tensor, before: Tensor, after: Tensor) -> Tensor:
    """INEXACT_ROUND allows any result near the exact one, so it is SINGLE_ROUND."""
    site.integers(x, multiplier, shift, before, after)
    twice = site.mode("rounding_mode", "DOUBLE_ROUND")
    if twice and not site.flag("scale32"):
        site.refuse("DOUBLE_ROUND needs scale32")
    if bits(site.element) > 32:
        site.refuse(f"its result cannot be {site.element}")

    def read(a: Scalar, flag: str) -> Scalar:
        return a.unsigned() if site.flag(flag) else a

    old, new = read(site.scalar(before), "input_unsigned"), read(site.scalar(after), "output_unsigned")
    # A difference in 32 bits lets LLVM use a widening multiplication.
    room = integer(32 if bits(x.element) < 32 else 64)
    result = ir.IntegerType.get_unsigned(bits(site.element)) if site.flag("output_unsigned") else site.element
    per_channel = site.flag("per_channel") and x.rank > 0
    if per_channel:
        channels = site.same(site.same(x.sizes[-1], multiplier.sizes[0]), shift.sizes[0])
        x = cast(x, [*x.sizes[:-1], channels])
        multiplier, shift = cast(multiplier, [channels]), cast(shift, [channels])

    # The bits of a number less its zero point, and whether the other zero point can be added in 32 bits.
    is_centred = literals.uniform(before.value) == 0 and not is_unsigned(old.type) and not is_unsigned(x.element)
    source = bits(x.element) if is_centred else max(bits(x.element), bits(old.type)) + 2
    fits = max(bits(result), bits(new.type)) <= 16 or (result == integer(32) and literals.uniform(after.value) == 0)
    terms = scales.terms(multiplier, shift, twice, source, bits(result)) if fits else None
    given = {"multiplier": multiplier, **({"shift": shift} if terms is None else terms)}
    lists = {name: term for name, term in given.items() if per_channel and literals.uniform(term.value) is None}
    numbers = {name: site.scalar(term) for name, term in given.items() if name not in lists}

    def body(a: Scalar, *items: Scalar) -> Scalar:
        own, a = numbers | dict(zip(lists, items, strict=True)), read(a, "input_unsigned").to(room) - old.to(room)
        value = scaled(a, own["multiplier"], own["shift"], twice) if terms is None else scales.scaled(a, own)
        return (value + new.to(value.type)).saturated(result)

    return compute(x.sizes, site.element, body, (x, range(x.rank)), *((term, [x.rank - 1]) for term in lists.values()))


@rule("mul")
def mul(site: Site, x: Tensor, y: Tensor, shift: Tensor) -> Tensor:
    if is_float(x.element) != is_float(site.element):
        site.refuse(f"it cannot make {site.element} of {x.element}")
    if is_float(x.element) or literals.uniform(shift.value) == 0:
        return broadcast(site, lambda a, b: a.to(site.element) * b.to(site.element), x, y)
    if bits(x.element) + is_unsigned(x.element) > 32:
        site.refuse(f"a product of {x.element} cannot be shifted")
    places = site.scalar(shift)

    def rounded(a: Scalar, b: Scalar) -> Scalar:
        """Adding a half first, as `scaled` does, would overflow for the square of the least i32."""
        product, by = a.to(integer(64)) * b.to(integer(64)), places.unsigned().min(63).to(integer(64))
        return product.where(by < 1, ((product >> (by - 1).max(0)) + 1) >> 1)

    return broadcast(site, rounded, x, y)


@rule("negate")
def negate(site: Site, x: Tensor, before: Tensor, after: Tensor) -> Tensor:
    """Integers saturate. Only narrow ones have zero points."""
    if is_unsigned(x.element) and bits(x.element) >= 32:
        site.refuse(f"{x.element} has no negative numbers")
    if is_float(x.element):
        return each(x, x.element, lambda a: -a)
    if bits(x.element) >= 32:
        return each(x, x.element, lambda a: -a.max(limits(a.type)[0] + 1))
    room = roomy(x.element)
    middle = site.scalar(before).to(room) + site.scalar(after).to(room)
    return each(x, x.element, lambda a: (middle - a.to(room)).saturated(x.element))


@rule("table")
def table(site: Site, x: Tensor, entries: Tensor) -> Tensor:
    room = integer(32)
    kinds = tuple(map(str, (x.element, entries.element, site.element)))
    if kinds not in (("i8", "i8", "i8"), ("i16", "i16", "i32")):
        site.refuse("it takes i8 to i8, or i16 to i32")
    site.require(entries.rank == 1 and entries.sizes[0] >= (256 if kinds[0] == "i8" else 513))

    def entry(number: Scalar) -> Scalar:
        return entries[[number.to(ir.IndexType.get())]].to(room)

    def interpolated(a: Scalar) -> Scalar:
        number, fraction = (a.to(room) + 32768) >> 7, a.to(room) & 127
        base = entry(number)
        return (base << 7) + (entry(number + 1) - base) * fraction

    return each(x, site.element, (lambda a: entry(a.to(room) + 128)) if kinds[0] == "i8" else interpolated)
