"""Constants, and the ops that only move elements."""

import math
from collections.abc import Sequence

from mlir import ir

from . import literals
from .scalars import emit
from .shapes import product, quotient, reshaped
from .sites import Site, rule
from .tensors import Size, Tensor, cast, collapsed, compute, empty, inserted, padded, position, sliced, transposed


@rule("const")
def const(site: Site) -> Tensor:
    attribute = site.op.attributes["values"]
    type = ir.RankedTensorType(attribute.type)
    attribute = literals.without_sign(attribute, type)
    return Tensor(emit("arith.constant", [], attribute.type, value=attribute), type.shape, site.element)


@rule("identity")
def identity(site: Site, x: Tensor) -> Tensor:
    return x


@rule("reshape")
def reshape(site: Site, x: Tensor, shape: list[int]) -> Tensor:
    shape = [site.stated(axis) or size if size == -1 else size for axis, size in enumerate(shape)]
    given = [size for size in shape if size != -1]
    if len(shape) - len(given) > 1 or any(size < 1 for size in given):
        site.refuse(f"{shape} is not a shape")
    return reshaped(site, x, [quotient(site, x.sizes, math.prod(given)) if size == -1 else size for size in shape])


@rule("transpose")
def transpose(site: Site, x: Tensor) -> Tensor:
    site.require(len(site.numbers("perms")) == x.rank)
    return transposed(x, site.numbers("perms"))


def reversed_along(x: Tensor, axes: Sequence[int]) -> Tensor:
    def source(axis: int) -> Size:
        return x.sizes[axis] - 1 - position(axis) if axis in axes else position(axis)

    return compute(x.sizes, x.element, lambda: x[[source(axis) for axis in range(x.rank)]])


@rule("reverse")
def reverse(site: Site, x: Tensor) -> Tensor:
    return reversed_along(x, [site.axis(x)])


@rule("slice")
def slice_(site: Site, x: Tensor, starts: list[int], lengths: list[int]) -> Tensor:
    """A length of -1 takes the rest of the axis."""
    site.require(len(starts) == len(lengths) == x.rank)
    sizes = []
    for whole, start, length in zip(x.sizes, starts, lengths, strict=True):
        site.require(start >= 0 and length >= -1)
        site.require(whole >= start + max(length, 0))
        sizes.append(whole - start if length == -1 else length)
    return sliced(x, starts, sizes)


@rule("pad")
def pad(site: Site, x: Tensor, amounts: list[int], number: Tensor) -> Tensor:
    site.require(len(amounts) == 2 * x.rank and all(amount >= 0 for amount in amounts))
    return padded(x, amounts[::2], amounts[1::2], site.scalar(number))


@rule("concat")
def concat(site: Site, *parts: Tensor) -> Tensor:
    axis, sizes, starts = site.axis(parts[0]), list(parts[0].sizes), list[Size]([0])
    for part in parts:
        site.require(part.rank == len(sizes) > 0)
        sizes = [size if n == axis else site.same(size, part.sizes[n]) for n, size in enumerate(sizes)]
        starts.append(starts[-1] + part.sizes[axis])
    whole = empty([*sizes[:axis], starts[-1], *sizes[axis + 1 :]], parts[0].element)
    for part, start in zip(parts, starts, strict=False):
        agreed = cast(part, [*sizes[:axis], part.sizes[axis], *sizes[axis + 1 :]])
        whole = inserted(agreed, whole, [start if n == axis else 0 for n in range(part.rank)])
    return whole


@rule("tile")
def tile(site: Site, x: Tensor, multiples: list[int]) -> Tensor:
    site.require(len(multiples) == x.rank)
    groups: list[list[Size]] = []
    for axis, (size, multiple) in enumerate(zip(x.sizes, multiples, strict=True)):
        stated = site.stated(axis)
        count = stated // size if multiple == -1 and isinstance(size, int) and stated else multiple
        if count < 1:
            site.refuse(f"it cannot make {count} copies")
        groups.append([size] if count == 1 else [count, size])
    counts = [len(group) for group in groups]
    axes = [sum(counts[: axis + 1]) - 1 for axis in range(x.rank)]
    copies = compute([size for group in groups for size in group], x.element, lambda a: a, (x, axes))
    return collapsed(copies, counts, [product(site, group) for group in groups])
