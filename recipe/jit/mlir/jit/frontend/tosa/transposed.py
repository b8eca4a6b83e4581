"""Transposed convolutions, in three ways. None pads the weights, since a zero times an infinite pixel is NaN."""

from collections.abc import Sequence
from functools import reduce

from .contractions import biased, contract, convolve, widened
from .movement import reversed_along
from .scalars import Scalar
from .shapes import product, reshaped
from .sites import Site, rule
from .tensors import Size, Tensor, compute, empty, filled, fold, position, transposed
from .windows import Windows

_FEW_TERMS = 4
"""A sum of no more is written out, which lets it be fused with its users."""


@rule("transpose_conv2d")
def convolution(site: Site, x: Tensor, weights: Tensor, bias: Tensor, x_zero: Tensor, zero: Tensor) -> Tensor:
    x, weights = widened(site, x, x_zero, weights, zero)
    strides, padding, (filters, *kernel, _) = site.numbers("stride"), site.numbers("out_pad"), weights.sizes
    margins = [kernel[side // 2] - 1 + amount for side, amount in enumerate(padding)]
    for margin in margins:
        site.require(margin >= 0)
    if strides == [1, 1]:
        sums = convolve(site, x, reversed_along(weights, [1, 2]), Windows(kernel, strides, [1, 1], margins))
        return biased(site, sums, bias)

    sizes = []
    for axis, (size, stride) in enumerate(zip(x.sizes[1:3], strides, strict=True)):
        sizes.append((size - 1) * stride + (kernel[axis] + sum(padding[2 * axis : 2 * axis + 2])))
        for each in (size, kernel[axis], sizes[-1]):
            site.require(each >= 1)
    if all(isinstance(size, int) and size % stride == 0 for size, stride in zip(kernel, strides, strict=True)):
        patches, kernel = _blocks(site, x, weights, strides), list(strides)
    else:
        patches = _products(site, x, weights)
    return biased(site, _overlap(site, patches, kernel, [x.sizes[0], *sizes, filters]), bias)


def _products(site: Site, x: Tensor, weights: Tensor) -> Tensor:
    """For each pixel, the patch of the kernel's size that it adds to the result."""
    taps = product(site, weights.sizes[:3])
    columns = reshaped(site, transposed(weights, [1, 2, 0, 3]), [taps, weights.sizes[3]])
    return contract(site, [*x.sizes[:3], taps], (x, [0, 1, 2, 4]), (columns, [3, 4]))


def _blocks(site: Site, x: Tensor, weights: Tensor, strides: list[int]) -> Tensor:
    """Patches of the strides' size, which do not overlap. Each place in them has a convolution of its own."""
    filters, height, width, channels = weights.sizes
    depths = [height // strides[0], width // strides[1]]

    def tap() -> Scalar:
        row, column = ((depths[axis] - 1 - position(3 + axis)) * strides[axis] + position(axis) for axis in (0, 1))
        return weights[[position(2), row, column, position(5)]]

    phases = compute([*strides, filters, *depths, channels], weights.element, tap)
    phases = reshaped(site, phases, [product(site, [*strides, filters]), *depths, channels])
    margins = [depths[side // 2] - 1 for side in range(4)]
    return convolve(site, x, phases, Windows(depths, [1, 1], [1, 1], margins))


def _overlap(site: Site, patches: Tensor, kernel: Sequence[Size], sizes: Sequence[Size]) -> Tensor:
    """Lays the patches a stride apart, and sums what falls on each pixel of the result."""
    strides, padding = site.numbers("stride"), site.numbers("out_pad")
    deep, broad = ((size + (stride - 1)) // stride for size, stride in zip(kernel, strides, strict=True))

    def source(axis: int, depth: Size) -> tuple[Scalar, Scalar, Scalar]:
        """A patch and the place in it that fall here, and whether there are such."""
        stride, before, count = strides[axis], padding[2 * axis], patches.sizes[1 + axis]
        lead = max(0, -(-before // stride))  # whole strides that keep the dividend from being negative
        at = position(1 + axis) + (lead * stride - before)
        patch, tap = at // stride - depth - lead, at % stride + depth * stride
        inside = (patch >= 0) & (patch < count) & (tap < kernel[axis])
        return patch.max(0).min(count - 1), tap.min(kernel[axis] - 1), inside

    def term(down: Size, across: Size, channel: Scalar) -> Scalar:
        (row, high, in_rows), (column, wide, in_columns) = source(0, down), source(1, across)
        value = patches[[position(0), row, column, (high * kernel[1] + wide) * sizes[3] + channel]]
        return value.where(in_rows & in_columns, 0)

    element = patches.element
    if isinstance(deep, int) and isinstance(broad, int) and deep * broad <= _FEW_TERMS:
        pairs = [(down, across) for down in range(deep) for across in range(broad)]
        return compute(sizes, element, lambda: reduce(Scalar.__add__, (term(*pair, position(3)) for pair in pairs)))
    loops = empty([deep, broad], element), [3, 4]
    return fold(filled(sizes, element, 0), [3, 4], lambda _, total: total + term(*map(position, (3, 4, 5))), loops)
