"""Make Python values of the results in a frame."""

import ctypes
import struct
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.signature import Kind, Type
from . import dlpack
from .arguments import Array

Reader = Callable[[Any], Any]

_free = ctypes.PyDLL(None).free
_free.argtypes, _free.restype = [ctypes.c_void_p], None
_Memory = ctypes.c_char * (sys.maxsize >> 1)


class _Allocation(ctypes.Array[ctypes.c_char]):
    """The base of a result, which frees the memory when the last view of it is gone."""

    _type_, _length_ = ctypes.c_char, _Memory._length_

    def __del__(self, free: Any = _free, addressof: Any = ctypes.addressof) -> None:
        free(addressof(self))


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
    known: tuple[tuple[int, ...], int, tuple[int, ...], tuple[int, ...]] = (), 0, (), ()

    def read(frame: Any) -> Array:
        nonlocal known
        words = unpack(frame, offset)
        layout, skipped, shape, strides = known
        if words[2:] != layout:
            skipped, shape, strides = words[2] * size, words[3 : 3 + rank], tuple(n * size for n in words[3 + rank :])
            known = words[2:], skipped, shape, strides
        allocated, first = words[0], words[1] + skipped
        if allocated:
            return array(shape, dtype, own(allocated), first - allocated, strides)
        if not first:
            return np.empty(shape, dtype)
        # A view of an argument, a constant or another result. Strides may be negative, so the base lies below it.
        return array(shape, dtype, _Memory.from_address(1), first - 1, strides).copy()

    return read


def reader(type: Type, start: int) -> Reader:
    dtype = dlpack.dtype(type.dtype)
    narrow = type.integer and 1 < type.bits < 8 * dtype.itemsize

    def extended(read: Reader) -> Reader:
        return (lambda frame: _extend(read(frame), type)) if narrow else read

    if type.kind is Kind.SCALAR:
        element = extended(lambda frame: np.frombuffer(frame, dtype, 1, 8 * start))
        return lambda frame: element(frame).item()
    if type.kind is not Kind.CSR:
        return extended(_array(dtype, len(type.shape), start))

    import scipy.sparse

    parts = [_array(np.dtype(f"uint{bits}"), 1, start + at) for bits, at in zip(type.index_bits, (0, 5), strict=True)]
    parts.append(extended(_array(dtype, 1, start + 10)))

    def matrix(frame: Any) -> Any:
        rows, columns, *lengths = struct.unpack_from("5q", frame, 8 * (start + 15))
        starts, indices, values = (part(frame)[:length] for part, length in zip(parts, lengths, strict=True))
        return scipy.sparse.csr_array((values, indices.astype(np.int64), starts.astype(np.int64)), (rows, columns))

    return matrix
