"""Call one of MLIR's GPU runtime libraries, and raise where a driver call fails."""

import ctypes
from collections.abc import Callable, Sequence
from ctypes import c_bool, c_char_p, c_int32, c_int64, c_void_p
from typing import Any, NamedTuple

# The result and the parameters.
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "mgpuBeginChecked": (None,),
    "mgpuEndChecked": (c_char_p,),
    "mgpuModuleLoad": (c_void_p, c_char_p, c_int64),
    "mgpuModuleLoadJIT": (c_void_p, c_char_p, c_int32),
    "mgpuModuleGetFunction": (c_void_p, c_void_p, c_char_p),
    "mgpuModuleUnload": (None, c_void_p),
    "mgpuStreamCreate": (c_void_p,),
    "mgpuStreamSynchronize": (None, c_void_p),
    "mgpuStreamDestroy": (None, c_void_p),
    "mgpuMemAlloc": (c_void_p, c_int64, c_void_p, c_bool),
    "mgpuMemcpy": (None, c_void_p, c_void_p, c_int64, c_void_p),
    "mgpuMemFree": (None, c_void_p, c_void_p),
    # Vulkan's takes the shared memory as 64 bits, and ignores it.
    "mgpuLaunchKernel": (None, c_void_p, *[c_int64] * 6, c_int32, c_void_p, c_void_p, c_void_p, c_int64),
}


class DriverError(Exception):
    """Its message says what to install or change. The process is not used again, so nothing need be freed."""


class Launch(NamedTuple):
    """The part of a request that every API takes."""

    code: bytes
    entry: str
    grid: list[int]
    block: list[int]
    dynamic_shared: int
    buffers: list[bytes]


def copy(data: bytes) -> "ctypes.Array[ctypes.c_char]":
    return (ctypes.c_char * len(data)).from_buffer_copy(data)


class Runtime:
    def __init__(self, library: str, advise: Callable[[str], str]) -> None:
        try:
            self._library = ctypes.CDLL(library)
        except OSError as error:
            raise DriverError(f"{error}. Install the package of {library} again") from None
        self._advise = advise

    def _function(self, name: str) -> Any:
        function = getattr(self._library, name)
        function.restype, *function.argtypes = _PROTOTYPES[name]
        return function

    def call(self, name: str, *arguments: object) -> Any:
        self._function("mgpuBeginChecked")()
        result = self._function(name)(*arguments)
        if (failure := self._function("mgpuEndChecked")()) is not None:
            reason = failure.decode(errors="replace")
            raise DriverError(f"{reason}. {self._advise(reason)}")
        return result

    def run(self, module: int, entry: str, sizes: Sequence[int], stream: int, parameters: Sequence[bytes]) -> None:
        """Launches, and waits. The sizes are the grid, the block and the dynamic shared memory."""
        function = self.call("mgpuModuleGetFunction", module, entry.encode())
        values = [copy(parameter.ljust(16, b"\0")) for parameter in parameters]
        pointers = (c_void_p * len(values))(*map(ctypes.addressof, values))
        self.call("mgpuLaunchKernel", function, *sizes, stream, pointers, None, len(values))
        self.call("mgpuStreamSynchronize", stream)
