"""Own the workspaces that a program keeps between calls (see backend/runtime/workspace.mlir)."""

import ctypes
from functools import partial

import numpy as np

from .results import free

_SLOTS = 64


class _Slot(ctypes.c_void_p):
    # This runs no Python code, in which a Ctrl-C would be raised and then ignored.
    __del__ = property(partial(partial, free))


class Workspaces:
    """They are freed with this object, which needs none of the program's code for that."""

    def __init__(self) -> None:
        words = (ctypes.c_void_p * _SLOTS)()
        self.address = ctypes.addressof(words)
        # The collector does not look into an array. So it frees no slot while a finaliser could yet call the program.
        self._slots = np.empty(_SLOTS, object)
        for index in range(_SLOTS):
            self._slots[index] = _Slot.from_buffer(words, index * ctypes.sizeof(_Slot))
