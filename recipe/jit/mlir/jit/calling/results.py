"""Make Python values of the results in a frame."""

import ctypes
import struct
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..core.signature import Kind, Type
from . import dlpack
from .arguments import Array, row_major

Reader = Callable[[Any], Any]

free = ctypes.PyDLL(None).free
free.argtypes, free.restype = [ctypes.c_void_p], None
_Memory = ctypes.c_char * (sys.maxsize >> 1)


class _Allocation(ctypes.Array[ctypes.c_char]):
    """The base of a result, which frees the memory when the last view of it is gone."""

    _type_, _length_ = ctypes.c_char, _Memory._length_
    # This runs no Python code, in which a Ctrl-C would be raised and then ignored.
    __del__ = property(partial(partial, free))


def discard(frame: Any, allocations: list[int]) -> None:
    """Frees the results that no array owns yet."""
    for word in allocations:
        block, frame[word] = frame[word], 0
        free(block)


def _extend(array: Array, type: Type) -> Array:
    """The spare bits of an integer of an odd width are unspecified."""
    spare = 8 * array.itemsize - type.bits
    array <<= spare
    array >>= spare
    return array


def _array(dtype: np.dtype[Any], rank: int, start: int) -> Reader:
    unpack, size, offset = struct.Struct(f"{3 + 2 * rank}q").unpack_from, dtype.itemsize, 8 * start
    own, array = _Allocation.from_address, np.ndarray
    # The last descriptor's end, and what NumPy needs of it. One value, as threads share it.
    known: tuple[tuple[int, ...], int, tuple[int, ...], tuple[int, ...], bool] = (), 0, (), (), False

    def read(frame: Any) -> Array:
        nonlocal known
        words = unpack(frame, offset)
        layout, skipped, shape, strides, dense = known
        if words[2:] != layout:
            skipped, shape, strides = words[2] * size, words[3 : 3 + rank], tuple(n * size for n in words[3 + rank :])
            dense = not skipped and list(words[3 + rank :]) == row_major(shape)
            known = words[2:], skipped, shape, strides, dense
        allocated, first = words[0], words[1] + skipped
        if allocated:
            frame[start] = 0
            owner = own(allocated)
            if dense and first >= allocated:
                return array(shape, dtype, owner, first - allocated, strides)
            vars(frame)[f"owner{start}"] = owner  # a later result may be a view of it too
        if not first or 0 in shape:
            return np.empty(shape, dtype)
        # A view of an argument, a constant or an allocation. Strides may be negative, so the base lies below it.
        return array(shape, dtype, _Memory.from_address(1), first - 1, strides).copy()

    return read


def reader(type: Type, start: int) -> Reader:
    dtype = dlpack.dtype(type.dtype)

    def extended(read: Reader) -> Reader:
        return (lambda frame: _extend(read(frame), type)) if type.narrow else read

    if type.kind is Kind.SCALAR:
        return lambda frame: np.frombuffer(frame, dtype, 1, 8 * start).item()
    if type.kind is not Kind.CSR:
        return extended(_array(dtype, len(type.shape), start))

    import scipy.sparse

    parts = [_array(np.dtype(f"uint{bits}"), 1, start + at) for bits, at in zip(type.index_bits, (0, 5), strict=True)]
    parts.append(extended(_array(dtype, 1, start + 10)))

    def matrix(frame: Any) -> Any:
        rows, columns, *lengths = struct.unpack_from("5q", frame, 8 * (start + 15))
        starts, indices, values = (part(frame)[:length] for part, length in zip(parts, lengths, strict=True))
        vars(frame)[f"parts{start}"] = starts, indices, values  # a later result may share them
        return scipy.sparse.csr_array((values, indices.astype(np.int64), starts.astype(np.int64)), (rows, columns))

    return matrix
