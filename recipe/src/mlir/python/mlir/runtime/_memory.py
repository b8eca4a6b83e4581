"""Points a memref descriptor at a NumPy array's elements, and an array at a descriptor's."""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np


@cache
def element_ctype(dtype: Any, as_ctype: Callable[[Any], Any]) -> Any:
    if not dtype.isnative:
        raise ValueError(f"a memref cannot have the byte order of {dtype}")
    return as_ctype(dtype)


def describe(array: Any, descriptor: Any, ctype: Any) -> Any:
    """Fills an empty `descriptor`, which then keeps `array` alive."""
    if array.ndim:
        # NumPy's strides count bytes, and a memref's count elements.
        item = array.itemsize
        if array.size and any(size > 1 and step % item for size, step in zip(array.shape, array.strides, strict=True)):
            raise ValueError(
                f"the strides {array.strides} are not multiples of the item size {item}, "
                "so no memref describes them; pass a copy"
            )
        descriptor.shape[:] = array.shape
        descriptor.strides[:] = [step // item for step in array.strides]
    descriptor.allocated = array.ctypes.data
    # ctypes keeps what a field points to, also in a copy of the structure.
    first = ctype.from_address(descriptor.allocated)
    first._array = array
    descriptor.aligned = ctypes.pointer(first)
    return descriptor


class _Memory:
    """The elements as NumPy reads them, and what keeps them alive."""

    def __init__(self, interface: dict[str, Any], owner: object) -> None:
        self.__array_interface__, self.owner = interface, owner


def view(descriptor: Any, owner: object) -> Any:
    """The array keeps `owner` alive."""
    dtype = np.dtype(descriptor.aligned._type_)
    shape = tuple(getattr(descriptor, "shape", ()))
    if 0 in shape:  # The pointer may be null.
        return np.empty(shape, dtype)
    interface = {
        "version": 3,
        "data": (ctypes.addressof(descriptor.aligned.contents) + descriptor.offset * dtype.itemsize, False),
        "typestr": f"|V{dtype.itemsize}",
        "shape": shape,
        "strides": tuple(dtype.itemsize * stride for stride in getattr(descriptor, "strides", ())),
    }
    return np.asarray(_Memory(interface, owner)).view(dtype)
