"""Check a SciPy CSR matrix, and give its words in the frame."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..core.signature import Kind, Type
from .arguments import Argument, Array, Dense

_MOST_ELEMENTS = 1 << 59  # the bytes of the dense form must not overflow


class Sparse(Argument):
    """A matrix's arrays can be changed behind its back, so neither they nor the flags that it caches are trusted."""

    def __init__(self, type: Type, label: str) -> None:
        super().__init__(type, label)
        elements = *(f"ui{bits}" for bits in type.index_bits), type.element
        self.parts = [Dense(replace(type, kind=Kind.TENSOR, element=e, shape=(None,)), label) for e in elements]

    def words(self, value: Any, held: list[Array]) -> Sequence[int]:
        if getattr(value, "format", None) != "csr":
            raise TypeError(self.expected(f"{type(value).__name__}, not a SciPy CSR matrix"))
        self.check_shape(value.shape)
        rows, columns = map(int, value.shape)
        if max(rows, 1) * columns >= _MOST_ELEMENTS:
            raise ValueError(self.expected(f"shape {value.shape}, which is too large"))
        starts, indices, data = self.canonical(value, rows, columns)
        arrays = []
        for array, top, bits in zip((starts, indices), (len(data), columns - 1), self.type.index_bits, strict=True):
            if top >= 1 << bits:
                raise ValueError(self.expected(f"a matrix whose indices need more than {bits} bits"))
            same = array.itemsize * 8 == bits and array.dtype.isnative
            arrays.append(array.view(f"uint{bits}") if same else array.astype(f"uint{bits}"))
        words: list[int] = []
        for part, array in zip(self.parts, (*arrays, data), strict=True):
            held.append(array)
            words += part.words(array, held)
        return (*words, rows, columns, rows + 1, len(data), len(data))

    def canonical(self, value: Any, rows: int, columns: int) -> tuple[Array, Array, Array]:
        """The positions, coordinates and values, with the coordinates of each row in strictly rising order."""
        starts, indices, data = (np.asarray(array) for array in (value.indptr, value.indices, value.data))
        if data.dtype != self.dtype:
            raise TypeError(self.expected(f"a matrix of {data.dtype}, not of {self.dtype}"))
        if not (
            starts.ndim == indices.ndim == data.ndim == 1 and {starts.dtype.kind, indices.dtype.kind} <= {"i", "u"}
        ):
            raise ValueError(self.expected("a matrix whose arrays are not flat, or whose indices are not integers"))
        outside = ValueError(self.expected("a matrix with indices out of bounds"))
        if len(starts) != rows + 1 or starts[0] != 0 or (starts[1:] < starts[:-1]).any():
            raise outside
        if not (count := int(starts[-1])) <= len(indices) == len(data):
            raise outside
        indices, data = indices[:count], data[:count]
        # Seen as unsigned, a negative index is beyond any that its type can hold.
        limit = min(columns, int(np.iinfo(indices.dtype).max) + 1)
        if count and int(indices.view(indices.dtype.str.replace("i", "u")).max()) >= limit:
            raise outside
        starts, falls = starts.astype(np.int64, copy=False), np.empty(count + 1, bool)
        np.less_equal(indices[1:], indices[:-1], out=falls[1:count])
        falls[starts] = False
        if not falls.any():
            return starts, indices, data

        import scipy.sparse

        matrix = scipy.sparse.csr_array((data.copy(), indices.astype(int), starts.astype(int)), (rows, columns))
        matrix.sum_duplicates()
        return matrix.indptr, matrix.indices, matrix.data
