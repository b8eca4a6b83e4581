"""See another library's tensor as a NumPy array."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CPU = (1, 3, 11)  # plain, and pinned by CUDA or ROCm
_UINT, _BFLOAT = 1, 4
_contents = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))


def dtype(name: str) -> np.dtype[Any]:
    if name == "bfloat16":
        try:
            import ml_dtypes  # noqa: F401 (it teaches NumPy the name)
        except ImportError:
            raise TypeError("NumPy has no bfloat16 of its own: install the ml_dtypes package") from None
    return np.dtype(name)


class _Relabelled:
    """NumPy refuses bfloat16, so it is shown the same bits as uint16."""

    def __init__(self, tensor: Any) -> None:
        self.tensor, self.bfloat, self.versioned = tensor, False, False

    def __dlpack_device__(self) -> Any:
        return self.tensor.__dlpack_device__()

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self.tensor.__dlpack__(**options)
        name = _name(capsule)
        self.versioned = name == b"dltensor_versioned"
        # In a DLTensor, the type's code follows a pointer, a device and the rank.
        code = ctypes.c_uint8.from_address(_contents(capsule, name) + 32 * self.versioned + 20)
        if code.value == _BFLOAT:
            code.value, self.bfloat = _UINT, True
        return capsule


class _Writable:
    """Before version 1, DLPack could not call a tensor read-only, and NumPy takes every such tensor to be."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.array = array
        self.__array_interface__ = array.__array_interface__ | {"data": (array.ctypes.data, False)}


def view(tensor: Any) -> NDArray[Any]:
    if tensor.__dlpack_device__()[0] not in _CPU:
        raise BufferError("it is not on the CPU")
    if getattr(tensor, "is_neg", bool)():
        raise BufferError("DLPack would lose its pending negation; call resolve_neg()")
    relabelled = _Relabelled(tensor)
    array = np.from_dlpack(relabelled)
    if not relabelled.versioned and array.size:
        array = np.asarray(_Writable(array))
    return array.view(dtype("bfloat16")) if relabelled.bfloat else array
