"""Check a Python value against an argument's type, and give its words in the frame."""

import ctypes
import math
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.signature import Extents, Kind, Type
from . import dlpack

Array = NDArray[Any]

_FORMATS = {"f16": (16, 11), "bf16": (128, 8), "f32": (128, 24), "f64": (1024, 53)}  # the top exponent, and digits
_DENSE = 0x101  # NumPy's flags for C order and alignment
# `array.ctypes.data` takes over a microsecond. NumPy's ABI has the pointer right after the object's header.
_DATA = object.__basicsize__
_pointer_at = ctypes.c_ssize_t.from_address


def row_major(shape: Sequence[int]) -> list[int]:
    strides, step = [], 1
    for size in reversed(shape):
        strides.append(step)
        step *= size
    return strides[::-1]


def distinct(array: Array) -> Array:
    """Without the repeats of a broadcast, of which there may be more than memory could hold."""
    return array[(..., *(slice(None if stride else 1) for stride in array.strides))]


def has_stray_bits(bools: Array) -> bool:
    """To NumPy every byte but 0 is true. Compiled code knows only 1."""
    if bools.size <= 1024:  # too few to pay for starting a reduction
        return bool(bools.tobytes().translate(None, b"\0\1"))
    return bool(distinct(bools).view(np.uint8).max() > 1)


def clear_stray_bits(bools: Array) -> None:
    raw = distinct(bools).view(np.uint8)
    np.minimum(raw, 1, out=raw)


def _twin(array: Array) -> Array:
    """A copy of an array of bytes, with the same strides."""
    reaches = [stride * (size - 1) for stride, size in zip(array.strides, array.shape, strict=True)]
    room = np.empty(1 + sum(map(abs, reaches)), np.uint8)
    twin: Array = np.ndarray(array.shape, array.dtype, room, -sum(min(0, reach) for reach in reaches), array.strides)
    distinct(twin)[...] = distinct(array)
    return twin


class Argument:
    def __init__(self, type: Type, label: str) -> None:
        self.type, self.label = type, label
        self.dtype = dlpack.dtype(type.dtype)

    def words(self, value: Any, held: list[Array]) -> Sequence[int]:
        """What the words point to is added to `held`, which must outlive the call."""
        raise NotImplementedError

    def expected(self, found: str) -> str:
        return f"{self.label}: expected {self.type.text}, got {found}"

    def check_shape(self, shape: Extents) -> None:
        if len(shape) != len(self.type.shape):
            raise TypeError(self.expected(f"rank {len(shape)} (shape {shape})"))
        for wanted, size in zip(self.type.shape, shape, strict=True):
            if wanted is not None and wanted != size:
                raise ValueError(self.expected(f"shape {shape}"))

    def check_range(self, low: int, high: int) -> None:
        half = 1 << (self.type.bits - 1)
        start = -half if self.dtype.kind == "i" else 0
        if low < start or high >= start + 2 * half:
            raise ValueError(self.expected(f"{low if low < start else high}, which is out of range"))

    def array(self, value: Any) -> Array:
        if isinstance(value, np.ndarray | np.generic):
            if hasattr(value, "mask"):
                raise TypeError(self.expected("a masked array"))
            return np.asarray(value)
        if not hasattr(value, "__dlpack__"):
            raise TypeError(self.expected(type(value).__name__))
        try:
            return dlpack.view(value)
        except (AttributeError, BufferError, RuntimeError, TypeError, ValueError) as error:
            raise TypeError(self.expected(f"a {type(value).__name__} that cannot be shared: {error}")) from error


class Scalar(Argument):
    def __init__(self, type: Type, label: str) -> None:
        super().__init__(type, label)
        self.accepted: Any = int if type.integer else (int, float, complex) if self.dtype.kind == "c" else (int, float)
        exponent, digits = _FORMATS.get(type.element.removeprefix("complex<").removesuffix(">"), (1, 0))
        self.overflow = 2**exponent - 2 ** (exponent - digits - 1)  # the least that rounds to infinity

    def words(self, value: Any, held: list[Array]) -> Sequence[int]:
        if isinstance(value, np.generic) or not isinstance(value, int | float | complex):
            array = self.array(value)
            self.check_shape(array.shape)
            if array.dtype.kind in "mM":  # whose items may be integers
                raise TypeError(self.expected(str(array.dtype)))
            value = array.item()
        if not isinstance(value, self.accepted):
            raise TypeError(self.expected(type(value).__name__))
        if self.type.integer:
            self.check_range(value, value)
        elif any(self.overflow <= abs(part) < math.inf for part in (value.real, value.imag)):
            raise ValueError(self.expected("a number that is out of range"))
        return struct.unpack("2q", np.array(value, self.dtype).tobytes().ljust(16, b"\0"))


class Dense(Argument):
    """A tensor, or a memref."""

    def __init__(self, type: Type, label: str) -> None:
        super().__init__(type, label)
        # The last shape that passed, and the end of its descriptor. One attribute, as threads share it.
        self.known: tuple[Extents | None, tuple[int, ...]] = None, ()
        self.simple = type.strides is None and not type.narrow
        self.boolean = type.dtype == "bool"
        self.flags = _DENSE | 0x400 * type.written

    def words(self, value: Any, held: list[Array]) -> Sequence[int]:
        if type(value) is not np.ndarray:
            value = self.convert(value)
            held.append(value)
        if value.dtype is not self.dtype and value.dtype != self.dtype:
            raise TypeError(self.expected(f"an array of {value.dtype}, not of {self.dtype}"))
        shape, tail = self.known
        if value.shape != shape:
            shape = value.shape
            self.check_shape(shape)
            tail = (0, *shape, *row_major(value.shape))
            self.known = shape, tail
        if not self.simple or value.flags.num & self.flags != self.flags or (self.boolean and has_stray_bits(value)):
            if self.type.kind is Kind.MEMREF:
                return self.in_place(value, held)
            value = self.copy(value)
            held.append(value)
        # With no allocation to its name, an argument survives a `memref.dealloc`.
        return (0, _pointer_at(id(value) + _DATA).value, *tail)

    def convert(self, value: Any) -> Array:
        if type(value) in (bool, int, float, complex) and self.type.kind is Kind.TENSOR and not self.type.shape:
            Scalar(self.type, self.label).words(value, [])
            return np.array(value, self.dtype)
        return self.array(value)

    def copy(self, value: Array) -> Array:
        value = np.array(value, order="C")
        if self.boolean:
            clear_stray_bits(value)
        elif self.type.narrow and value.size:
            self.check_range(int(value.min()), int(value.max()))
            value &= (1 << self.type.bits) - 1  # LLVM takes the spare bits to be zero
        return value

    def in_place(self, value: Array, held: list[Array]) -> Sequence[int]:
        if self.type.narrow:
            raise TypeError(f"{self.label}: NumPy cannot share {self.type.text}; use a tensor")
        if self.type.written and not value.flags.writeable:
            raise ValueError(self.expected("a read-only array"))
        wanted = row_major(value.shape) if self.type.strides is None else self.type.strides
        strides, fits = [], value.flags.aligned
        for size, actual, stride in zip(value.shape, value.strides, wanted, strict=True):
            strides.append(actual // value.itemsize if stride is None else stride)
            fits &= size < 2 or strides[-1] * value.itemsize == actual
        if value.size and not fits:
            problem = f"strides of {value.strides} bytes" if value.flags.aligned else "a misaligned array"
            raise ValueError(self.expected(f"{problem}; a memref is never copied"))
        if self.boolean and has_stray_bits(value):
            if not self.type.written:
                value = _twin(value)
                held.append(value)
            clear_stray_bits(value)
        offset = self.type.offset or 0
        return (0, value.ctypes.data - offset * value.itemsize, offset, *value.shape, *strides)
