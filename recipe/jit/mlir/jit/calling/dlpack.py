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
        self.tensor, self.bfloat = tensor, False

    def __dlpack_device__(self) -> Any:
        return self.tensor.__dlpack_device__()

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self.tensor.__dlpack__(**options)
        name = _name(capsule)
        # In a DLTensor, the type's code follows a pointer, a device and the rank.
        header = 32 if name == b"dltensor_versioned" else 0
        code = ctypes.c_uint8.from_address(_contents(capsule, name) + header + 20)
        if code.value == _BFLOAT:
            code.value, self.bfloat = _UINT, True
        return capsule


def view(tensor: Any) -> NDArray[Any]:
    if tensor.__dlpack_device__()[0] not in _CPU:
        raise BufferError("it is not on the CPU")
    relabelled = _Relabelled(tensor)
    array = np.from_dlpack(relabelled)
    return array.view(dtype("bfloat16")) if relabelled.bfloat else array
