"""Ask the C library how much is allocated."""

import ctypes
import gc


def allocated():
    """The bytes that glibc's malloc has handed out."""

    class Info(ctypes.Structure):
        _fields_ = [(f"field{n}", ctypes.c_int) for n in range(10)]

    info = ctypes.CDLL(None).mallinfo
    info.restype = Info
    gc.collect()
    now = info()
    return now.field4 + now.field7
