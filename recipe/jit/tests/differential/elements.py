"""Element types, random values of them, and the ways to write a constant."""

import numpy as np
from kit import DTYPES

from . import bounds

FLOATS = ("f16", "bf16", "f32", "f64")
HALVES = FLOATS[:2]
INTEGERS = ("i8", "i16", "i32", "i64")
UNSIGNED = ("ui8", "ui16", "ui32", "ui64")
NUMBERS = FLOATS + INTEGERS
SIGNLESS = (*NUMBERS, "i1")
ALL = SIGNLESS + UNSIGNED


def width(element):
    return int(element.lstrip("bfiu"))


def limits(element):
    info = np.iinfo(DTYPES[element])
    return int(info.min), int(info.max)


def known(array, element):
    """An array as the reference holds it."""
    return bounds.exactly(array) if element in FLOATS else np.asarray(array).astype(DTYPES[element])


def example(data, element):
    """An array that the reference allows."""
    return (data["low"] if element in FLOATS else data).astype(DTYPES[element])


def fitted(numbers, element):
    """TOSA leaves an overflow undefined."""
    low, high = limits(element)
    bounds.require((low <= numbers) & (numbers <= high))
    return known(numbers, element)


def _edges(element):
    if element not in FLOATS:
        low, high = limits(element)
        numbers = [
            low,
            low,
            low,
            high,
            low + 1,
            high,
            high - 1,
            high // 2 + 1,
            0,
            1,
            -1,
            2,
            -2,
            127,
            128,
            255,
            -129,
            2**24 + 1,
        ]
        return np.array([number for number in numbers if low <= number <= high], DTYPES[element])
    normal, one = bounds.least_normal(element), bounds.ulp(1.0, element)
    sizes = [0, np.inf, bounds.largest(element), normal, normal * one, normal / 2, 1, 1 + one, 0.5, 1.5, 2.5]
    sizes += [1e-4, 20, 88.5, 127.5, 128, 32768, 65520, 2.0**31, 2.0**63]
    return np.array([np.nan] * 4 + [0.0, -0.0, np.inf, -np.inf] * 4 + sizes + [-float(size) for size in sizes])


def sample(random, element, shape, edgy, within=None, uniform=0.2):
    """`edgy` is the chance of edge values, and `uniform` of one value. `within` is the least and the greatest value."""
    source = np.random.RandomState(random.getrandbits(32))
    if element == "i1":
        shares = [0, 1] if random.random() < uniform else [0.1, 0.5, 0.5, 0.9]
        return np.asarray(source.random_sample(shape) < random.choice(shares))
    if element in FLOATS:
        styles = [
            lambda: source.randint(-8, 9, shape) / 2,
            lambda: source.randint(0, 4, shape),
            lambda: source.standard_normal(shape),
            lambda: source.uniform(0.25, 2, shape),
            lambda: source.standard_normal(shape) * 10.0 ** source.randint(-4, 3, shape),
        ]
        numbers = source.uniform(*within, shape) if within else random.choice(styles)()
    else:
        low, high = within or limits(element)
        reach = random.choice([3, 100, 100, 30000, 2**64])
        near = (max(low, -reach), min(high, reach)) if low <= reach else (low, high)
        numbers = source.randint(near[0], near[1] + 1, shape, DTYPES[element])
    edges = _edges(element)
    if within:
        edges = np.array([*within, *(edge for edge in edges.tolist() if within[0] <= edge <= within[1])], edges.dtype)
    if random.random() < uniform:
        # One value throughout, and often one that folds look for.
        plain = [edge for edge in edges if edge in (0, 1, -1, 2)]
        choices = edges if random.random() < edgy else plain + list(np.ravel(numbers)[:3])
        numbers = np.full(shape, choices[random.randrange(len(choices))] if len(choices) else edges[0], edges.dtype)
    elif random.random() < edgy:
        # A few of them meet each other more often than all would.
        edges = edges[source.randint(0, len(edges), random.choice([1, 2, 3, 100]))]
        chosen = source.random_sample(shape) < random.choice([0.03, 0.3, 1])
        numbers = np.where(chosen, edges[source.randint(0, len(edges), shape)], numbers)
    if element in FLOATS:
        numbers = bounds.nearest(np.asarray(numbers, float), element)
    return np.asarray(numbers).astype(DTYPES[element])


def number(scalar, element):
    if element == "i1":
        return "true" if scalar else "false"
    if element not in FLOATS:
        return str(int(scalar))
    if np.isfinite(float(scalar)):
        return f"{float(scalar):.17e}"
    return "0x" + np.asarray(scalar, DTYPES[element]).tobytes()[::-1].hex().upper()


def _nested(array, element):
    return f"[{', '.join(_nested(row, element) for row in array)}]" if array.ndim else number(array, element)


def literal(random, array, element, name):
    """The attribute without its type, and the text of the resource `name` if the attribute refers to it."""
    if not array.size:
        return "dense<>", None
    raw = array.tobytes()
    form = random.choice(["list", "list", "hex", "resource"])
    if form == "resource":
        return f"dense_resource<{name}>", f'{name}: "0x08000000{raw.hex().upper()}"'
    if form == "list" and raw == raw[: array.itemsize] * array.size:
        return f"dense<{number(array.flat[0], element)}>", None
    if form == "list" and array.size <= 200:
        return f"dense<{_nested(array, element)}>", None
    if element == "i1":
        # MLIR holds a splat of true as a whole byte.
        raw = b"\xff" if array.all() else np.packbits(array.ravel(), bitorder="little").tobytes()
    return f'dense<"0x{raw.hex().upper()}">', None
