"""The reference for a nest of loops: spread each operand over all the loops, compute, and reduce."""

import math

import numpy as np

from . import bounds, scalars
from .elements import FLOATS

_MOST_POINTS = 150_000


class Nest:
    """`sizes` maps the name of each loop to its size. An index is the text of an affine expression of those names."""

    def __init__(self, sizes):
        self.sizes, self.shape = sizes, tuple(sizes.values())
        bounds.require(math.prod(self.shape) <= _MOST_POINTS)
        self.counters = dict(zip(sizes, np.indices(self.shape, sparse=True), strict=True))

    def index(self, text):
        return np.asarray(eval(text.replace("floordiv", "//").replace("mod", "%"), {}, self.counters))

    def extents(self, indices):
        """The least shape that holds every index."""
        return tuple(self.sizes[text] if text in self.sizes else int(self.index(text).max()) + 1 for text in indices)

    def map(self, indices):
        return f"affine_map<({', '.join(self.sizes)}) -> ({', '.join(indices)})>"

    def read(self, data, indices):
        return np.asarray(data[tuple(map(self.index, indices))])

    def terms(self, data, kept):
        """With an axis for each loop in `kept`, and one last axis for all the other loops."""
        names = list(self.sizes)
        others = [name for name in names if name not in kept]
        data = np.broadcast_to(data, self.shape).transpose([names.index(name) for name in (*kept, *others)])
        return data.reshape(*self.extents(kept), math.prod(self.extents(others)))


def combiners(element):
    if element in FLOATS:
        return ["arith.addf"] * 5 + [f"arith.{name}f" for name in ("mul", "maximum", "minimum", "maxnum", "minnum")]
    if element == "i1":
        return list(scalars.BITWISE)
    return ["arith.addi"] * 3 + [name for name in scalars.INTEGER_BINARY if name != "arith.subi"]


def fold(combiner, element, terms, start=None):
    """Reduces the last axis."""
    if start is not None:
        terms = np.concatenate([np.broadcast_to(start, terms.shape[:-1])[..., None], terms], -1)
    if combiner == "arith.addf":
        return bounds.rounded(bounds.total(terms, bounds.accumulator(element)), element)
    if combiner == "arith.mulf":
        return bounds.product(terms, element)
    while (half := terms.shape[-1] // 2) > 0:
        pairs = scalars.OPS[combiner](element, terms[..., :half], terms[..., half : 2 * half])
        terms = np.concatenate([pairs, terms[..., 2 * half :]], -1)
    return terms[..., 0]


def padded(data, amounts, value):
    """`amounts` has a pair for each axis."""
    shape = [low + size + high for size, (low, high) in zip(data.shape, amounts, strict=True)]
    result = np.broadcast_to(value, shape).astype(data.dtype)
    result[tuple(slice(low, low + size) for size, (low, _) in zip(data.shape, amounts, strict=True))] = data
    return result
