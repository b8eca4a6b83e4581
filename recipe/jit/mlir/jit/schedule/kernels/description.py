"""What a kernel computes, and how its right operand is packed."""

from dataclasses import dataclass

from ... import targets
from ...core.signature import Extents

PREFIX = "jit.contract"
GROUP = 4
"""The bytes that a dot-product instruction sums into one lane."""


@dataclass(frozen=True)
class Kernel:
    """Its loops are the batches, the rows, the column and the sums. Its result has an axis for each but the sums.

    The right operand's axes are the batches, the panel, the sums, the column within the panel, and any group.
    """

    element: str
    """Of the sums. An operand may be narrower."""
    sizes: Extents
    batches: int
    rows: int
    indices: tuple[tuple[tuple[int, int], ...], ...]
    """For each axis of the left operand, the loops and their factors."""
    width: int
    """The columns of a panel."""
    types: tuple[str, str]
    """Of the two operands, as tensors."""
    group: int = 1
    """The terms that each turn of the last sum takes. Then the left's bytes count as unsigned."""
    signed: bool = True
    """Whether a left operand of bytes is signed. In a group, 128 is then added to each."""

    @property
    def column(self) -> int:
        return self.batches + self.rows

    @property
    def sums(self) -> range:
        return range(self.column + 1, len(self.sizes))

    @property
    def lanewise(self) -> bool:
        """Whether each column has left elements of its own, as in a depthwise convolution."""
        return any(loop == self.column for index in self.indices for loop, _ in index)


def bits(element: str) -> int:
    return int(element.lstrip("bfi"))


def panel_width(element: str, columns: int | None, lanewise: bool, group: int) -> int:
    """For the host, so that code for any other processor can be given the same packed weights."""
    family = targets.host_family()
    lanes, most = family.bits // bits(element), (family.wide if group == 1 else family.bytes).vectors
    if lanewise:
        return lanes
    if columns is None:
        return lanes * most
    count = -(-columns // lanes)
    return lanes * next((n for n in range(most, most // 2, -1) if count % n == 0), min(count, most))
