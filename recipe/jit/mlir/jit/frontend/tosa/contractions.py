"""Matmuls and convolutions.

Their operands are widened first, and lose their zero points, so that each sum is of the plain form that has a kernel.
"""

from collections.abc import Sequence

from .quantized import centred
from .scalars import is_float, roomy
from .shapes import broadcast, product, reshaped
from .sites import Site, rule
from .tensors import Axes, Size, Tensor, cast, converted, filled, fold
from .windows import Windows


def widened(site: Site, x: Tensor, x_zero: Tensor, y: Tensor, y_zero: Tensor) -> tuple[Tensor, Tensor]:
    if not is_float(x.element) == is_float(y.element) == is_float(site.element):
        site.refuse("it mixes floats and integers")
    room = roomy(x.element, y.element, site.element)
    return centred(site, x, x_zero, room), centred(site, y, y_zero, room)


def contract(site: Site, sizes: Sequence[Size], *operands: tuple[Tensor, Axes]) -> Tensor:
    """Sums over the loops that follow those of `sizes`."""
    loops: dict[int, Size] = dict(enumerate(sizes))
    for x, axes in operands:
        for size, axis in zip(x.sizes, axes, strict=True):
            if isinstance(axis, int):
                loops[axis] = site.same(loops.get(axis, size), size)

    def agreed(x: Tensor, axes: Axes) -> tuple[Tensor, Axes]:
        pairs = zip(x.sizes, axes, strict=True)
        return cast(x, [loops[axis] if isinstance(axis, int) else size for size, axis in pairs]), axes

    start = filled([loops[loop] for loop in range(len(sizes))], operands[0][0].element, 0)
    reduced = range(len(sizes), len(loops))
    return fold(start, reduced, lambda a, b, total: total + a * b, *(agreed(*operand) for operand in operands))


def biased(site: Site, sums: Tensor, bias: Tensor) -> Tensor:
    if is_float(bias.element) != is_float(sums.element):
        site.refuse("it mixes floats and integers")
    result = broadcast(site, lambda total, b: total + b.to(total.type), sums, bias)
    site.same(result.sizes[-1], sums.sizes[-1])  # only the bias may be repeated
    return result


@rule("matmul")
def matmul(site: Site, a: Tensor, b: Tensor, a_zero: Tensor, b_zero: Tensor) -> Tensor:
    a, b = widened(site, a, a_zero, b, b_zero)
    return converted(contract(site, [*a.sizes[:2], b.sizes[2]], (a, [0, 1, 3]), (b, [0, 3, 2])), site.element)


def convolve(site: Site, x: Tensor, weights: Tensor, windows: Windows) -> Tensor:
    sizes = [x.sizes[0], *windows.counts(site, x), weights.sizes[0]]
    inner = range(x.rank, 2 * x.rank - 1)
    image: Axes = [0, *windows.axes(x.rank), inner[-1]]
    return contract(site, sizes, (windows.pad(x, 0), image), (weights, [x.rank - 1, *inner]))


def _windows(site: Site, kernel: Sequence[Size]) -> Windows:
    return Windows(kernel, site.numbers("stride"), site.numbers("dilation"), site.numbers("pad"))


@rule("conv2d", "conv3d")
def convolution(site: Site, x: Tensor, weights: Tensor, bias: Tensor, x_zero: Tensor, zero: Tensor) -> Tensor:
    x, weights = widened(site, x, x_zero, weights, zero)
    return biased(site, convolve(site, x, weights, _windows(site, weights.sizes[1:-1])), bias)


@rule("depthwise_conv2d")
def depthwise(site: Site, x: Tensor, weights: Tensor, bias: Tensor, x_zero: Tensor, zero: Tensor) -> Tensor:
    x, weights = widened(site, x, x_zero, weights, zero)
    windows = _windows(site, weights.sizes[:2])
    if weights.sizes[3] == 1:
        weights = reshaped(site, weights, weights.sizes[:3])  # so that the innermost loop runs along the channels
    sizes = [x.sizes[0], *windows.counts(site, x), *weights.sizes[2:]]
    first = len(sizes)
    image: Axes = [0, *windows.axes(first), 3]
    sums = contract(site, sizes, (windows.pad(x, 0), image), (weights, [first, first + 1, *range(3, first)]))
    return biased(site, reshaped(site, sums, [*sums.sizes[:3], product(site, sums.sizes[3:])]), bias)
