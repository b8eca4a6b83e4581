"""TOSA's rescale and table."""

import numpy as np

from .bounds import require
from .elements import UNSIGNED, fitted, known, limits, number, width
from .graph import rule
from .tosa_elementwise import enum, wide


def scaled(values, multiplier, shift, twice=False):
    """TOSA's apply_scale_32, whose product fits in 63 bits."""
    half = np.int64(1) << (shift - 1)
    require((-half <= values) & (values < half))
    extra = np.where(values < 0, -(1 << 30), 1 << 30) * (twice & (shift > 31))
    return (values * multiplier + half + extra) >> shift


@rule(4)
def rescale(g):
    x = g.pick(("i8", "i16", "i32", "ui8", "ui16"))
    narrow = x.element != "i32"
    from_unsigned = x.element in UNSIGNED or (narrow and g.chance(0.15))
    to_unsigned = narrow and not from_unsigned and g.chance(0.3)
    target = g.choice(["i8", "i8", "i16"] + ["i32"] * (not from_unsigned and not to_unsigned))
    # The types that the numbers are read as, whatever the tensors' types say.
    source, result = "u" * from_unsigned + x.element.lstrip("u"), "u" * to_unsigned + target
    target = g.choice([target, result])
    before, after = (
        int(g.numbers(element, ())) if width(element) == 8 else g.choice([0, 32768]) * (element == "ui16")
        for element in (source, result)
    )
    values = known(x.data, source).astype(np.int64) - before
    scale32, per_channel = g.chance(0.7), x.rank > 0 and g.chance(0.4)
    x = g.cast(x, [*x.dynamic[:-1], False]) if per_channel else x
    twice, count, bits = scale32 and g.chance(0.5), x.shape[-1] if per_channel else 1, 31 if scale32 else 15
    reach = int(abs(values).max()).bit_length()
    multipliers = g.numbers(f"i{bits + 1}", [count], (g.choice([0, 1 << bits - 1]), (1 << bits) - 1))
    middle = max(bits + reach - g.randint(0, width(target)), reach + 1, 2)
    shifts = g.numbers("i8", [count], (min(middle, 62), min(middle + 3, 62)))
    multiplier, shift = (array.astype(np.int64).reshape(-1 if per_channel else ()) for array in (multipliers, shifts))
    data = fitted(fitted(scaled(values, multiplier, shift, twice), "i32").astype(np.int64) + after, "i32")
    constants = [(f"i{bits + 1}", multipliers), ("i8", shifts), (x.element, [before]), (target, [after])]
    flags = {"scale32": scale32, "per_channel": per_channel}
    flags |= {"input_unsigned": from_unsigned, "output_unsigned": to_unsigned}
    g.tosa(
        "rescale",
        [x, *(g.constant(*constant, tosa=True) for constant in constants)],
        target,
        known(np.clip(data, *limits(result)), target),
        x.dynamic,
        enum("rounding_mode", "rounding_mode", "DOUBLE_ROUND" if twice else "SINGLE_ROUND"),
        *(f"{name} = {number(flag, 'i1')}" for name, flag in flags.items()),
    )


@rule(2)
def table(g):
    x = g.pick(("i8", "i16"))
    if x.element == "i8":
        entries = g.operand("i8", [256])
        g.tosa("table", [x, entries], "i8", entries.data[wide(x) + 128], x.dynamic)
        return
    entries = g.operand("i16", [513], g.choice([(-16384, 16383), (0, 32767), (-32768, -1)]))
    base, following = (wide(entries)[(wide(x) + 32768 >> 7) + step] for step in (0, 1))
    g.tosa("table", [x, entries], "i32", known(base * 128 + (following - base) * (wide(x) & 127), "i32"), x.dynamic)
