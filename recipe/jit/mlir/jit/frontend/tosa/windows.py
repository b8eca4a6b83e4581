"""Sliding windows over the axes between a tensor's batch and its channels, and the pooling ops."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mlir import ir

from .elementwise import extreme
from .quantized import centred, scaled
from .scalars import Scalar, integer, is_float, roomy
from .sites import Site, rule
from .tensors import Axes, Size, Tensor, each, empty, filled, fold, index, padded, position


@dataclass
class Windows:
    kernel: Sequence[Size]
    strides: Sequence[int]
    dilations: Sequence[int]
    padding: Sequence[Size]
    """Before and after each axis in turn."""

    def counts(self, site: Site, x: Tensor) -> list[Size]:
        """How many windows fit along each axis."""

        def count(size: Size, spare: Size, stride: int) -> Size:
            site.require(size + spare >= 0)
            return (size + (spare + stride)) // stride

        counts = []
        for axis, (kernel, stride, dilation) in enumerate(zip(self.kernel, self.strides, self.dilations, strict=True)):
            size, spare = x.sizes[axis + 1], sum(self.padding[2 * axis : 2 * axis + 2]) - (kernel - 1) * dilation - 1
            key = ("windows", size, spare, stride)
            if key not in site.known:
                site.known[key] = count(size, spare, stride)
            counts.append(site.known[key])
        return counts

    def pad(self, x: Tensor, number: float) -> Tensor:
        return padded(x, [0, *self.padding[::2], 0], [0, *self.padding[1::2], 0], number)

    def axes(self, first: int) -> list[ir.AffineExpr]:
        """The loops from 1 choose a window, and those from `first` an element of it."""
        loop = ir.AffineDimExpr.get
        steps = enumerate(zip(self.strides, self.dilations, strict=True))
        return [loop(1 + axis) * stride + loop(first + axis) * dilation for axis, (stride, dilation) in steps]


def _pooling(site: Site) -> Windows:
    return Windows(site.numbers("kernel"), site.numbers("stride"), [1, 1], site.numbers("pad"))


def _pool(site: Site, x: Tensor, start: float, step: Callable[[Scalar, Scalar], Scalar]) -> Tensor:
    windows = _pooling(site)
    sizes = [x.sizes[0], *windows.counts(site, x), x.sizes[3]]
    image: Axes = [0, *windows.axes(4), 3]
    # The second operand only gives its sizes to the loops.
    inputs = (windows.pad(x, start), image), (empty(windows.kernel, x.element), [4, 5])
    return fold(filled(sizes, x.element, start), [4, 5], lambda a, _, so_far: step(so_far, a), *inputs)


@rule("max_pool2d")
def max_pool(site: Site, x: Tensor) -> Tensor:
    return _pool(site, x, *extreme(site, x.element, True))


@rule("avg_pool2d")
def average_pool(site: Site, x: Tensor, before: Tensor, after: Tensor) -> Tensor:
    windows, room = _pooling(site), roomy(x.element)
    if not is_float(room) and room != integer(32):
        site.refuse(f"{x.element} is not supported")

    def covered(axis: int) -> Size:
        """Padding does not count."""
        if windows.padding[2 * axis] == windows.padding[2 * axis + 1] == 0:
            return windows.kernel[axis]
        first = position(axis + 1) * windows.strides[axis] - windows.padding[2 * axis]
        return (first + windows.kernel[axis]).min(x.sizes[axis + 1]) - first.max(0)

    def mean(total: Scalar) -> Scalar:
        count = index(covered(0) * covered(1)).to(room)
        if is_float(room):
            return total / count
        # The specification divides by a multiplier and a shift, which round in their own way.
        count = count.max(1)
        places = (32 - (count - 1).apply("math.ctlz")).to(integer(64))
        multiplier = (places.like((1 << 30) + 1) << places) // count.to(places.type)
        quotient = scaled(total, multiplier, places + 30).to(room)
        return (quotient + site.scalar(after).to(room)).saturated(site.element)

    return each(_pool(site, centred(site, x, before, room), 0, Scalar.__add__), site.element, mean)
