"""The one block of memory that holds a program's weights, in the form in which its calls read them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..backend.data import ALIGNMENT, Datum
from .arguments import Array


@dataclass(frozen=True)
class Store:
    data: Sequence[Datum]
    memory: Array
    arrays: dict[str, Array]
    """The part of `memory` that each symbol has."""

    @classmethod
    def allocate(cls, data: Sequence[Datum]) -> "Store":
        """Of zeros, which take no memory until they are written."""
        sizes = {datum.symbol: datum.size for datum in data if datum.kept or datum.weight is None}
        total = sum(size + -size % ALIGNMENT for size in sizes.values())
        block = np.zeros(total + ALIGNMENT, np.uint8)
        memory, arrays, at = block[-block.ctypes.data % ALIGNMENT :][:total], {}, 0
        for name, size in sizes.items():
            arrays[name] = memory[at : at + size]
            at += size + -size % ALIGNMENT
        return cls(data, memory, arrays)

    def fill(self, weights: Sequence[Array]) -> None:
        """Copies the weights that calls read, so that the program does not follow the user's arrays."""
        for datum in self.data:
            if datum.kept and datum.weight is not None:
                self.arrays[datum.symbol][:] = weights[datum.weight]

    def addresses(self, weights: Sequence[Array] = ()) -> dict[str, int]:
        """`weights` are needed only by code that has yet to prepare."""
        found = {name: array.ctypes.data for name, array in self.arrays.items()}
        for datum in self.data:
            if datum.weight is not None and not datum.kept:
                found[datum.symbol] = (weights[datum.weight] if weights else self.memory).ctypes.data
        return found
