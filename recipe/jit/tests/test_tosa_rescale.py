"""Constant shifts let rescale compute in 32 bits. The results must be those of unbounded integers."""

import numpy as np
import pytest
from kit import DTYPES, slow
from tosa_kit import Constant, build, compare

TOP = (1 << 31) - 1


def case(source, target, multipliers, shifts, twice):
    """A channel for each pair of a multiplier and a shift, with numbers at the ends and beside the ties."""
    multipliers, shifts = (x.ravel().astype(object) for x in np.meshgrid(multipliers, shifts))
    limits, ends, random = np.iinfo(DTYPES[source]), np.iinfo(DTYPES[target]), np.random.default_rng(0)
    before, after = (-128 if element == "i8" else 0 for element in (source, target))
    ties = np.array([-255, -3, -1, 1, 3, 201], object)[:, None] * (1 << shifts - 1) // np.maximum(multipliers, 1)
    others = random.integers(-TOP, TOP, (40, len(shifts))) >> random.integers(0, 31, (40, len(shifts)))
    rows = [*(ties + before + nudge for nudge in (-1, 0, 1, 2)), others, *(0 * ties[:1] + n for n in (~TOP, 0, TOP))]
    x = np.clip(np.concatenate(rows), limits.min, limits.max)
    extra = np.where(x - before < 0, -1 << 30, 1 << 30) * (twice & (shifts > 31))
    y = np.clip(((x - before) * multipliers + (1 << shifts - 1) + extra >> shifts) + after, ends.min, ends.max)
    attributes = f'rounding_mode = "{"DOUBLE" if twice else "SINGLE"}_ROUND", scale32 = true, '
    attributes += f"per_channel = {str(len(shifts) > 1).lower()}, input_unsigned = false, output_unsigned = false"
    constants = (
        Constant("i32", *multipliers),
        Constant("i8", *shifts),
        Constant(source, before),
        Constant(target, after),
    )
    return [x.astype(limits.dtype), *constants], attributes, y.astype(ends.dtype)


USUAL = [0, 1 << 20, 1 << 30, 1234567891, TOP]


@pytest.mark.parametrize("twice", [True, slow(False)])
@pytest.mark.parametrize(
    ("source", "target", "multipliers", "shifts"),
    [
        ("i32", "i8", USUAL, range(2, 63)),
        ("i8", "i32", USUAL, range(10, 63)),
        slow("i32", "i16", USUAL, range(2, 63)),
        slow("i32", "i8", [1, 77, *USUAL], range(32, 63)),
        slow("i32", "i32", [1, *USUAL], range(32, 63)),
        slow("i32", "i32", USUAL, [31]),
        slow("i32", "i8", [1234567891], [38]),
        slow("i32", "i8", [1234567891], [25]),
        slow("i16", "i8", [1, *USUAL], range(18, 40)),
        # More multipliers than stay in the module.
        slow("i32", "i8", range(1 << 30, TOP, 1 << 24), range(32, 50)),
        # These need 64 bits.
        slow("i32", "i8", [1, 77, *USUAL], range(2, 63)),
        slow("i32", "i32", USUAL, range(30, 34)),
        slow("i8", "i32", USUAL, range(7, 12)),
        slow("i32", "i16", [~TOP, -1], range(20, 63)),
    ],
)
def test_every_shift(source, target, multipliers, shifts, twice):
    cases = {"rescale": case(source, target, multipliers, shifts, twice)}
    compare(build(cases), "rescale", cases["rescale"])
