"""Launch PTX on the first CUDA device."""

import ctypes
import struct
from typing import Any

from .runtime import DriverError, Launch, Runtime, copy

_STUB, _NO_DEVICE = 34, 100
_ADVICE = {
    "OUT_OF_MEMORY": "Use smaller arrays, or free the device's memory",
    "ILLEGAL_ADDRESS": "Keep the kernel inside its buffers",
    "ASSERT": "An assertion in the kernel failed",
    "cuModuleLoad": "Update NVIDIA's driver, or give the gpu.module an #nvvm.target that this GPU supports",
    "cuLaunchKernel": "Use fewer threads in a block, fewer blocks or less shared memory",
}


def _advise(reason: str) -> str:
    return next((text for key, text in _ADVICE.items() if key in reason), "Check the driver with nvidia-smi")


def _open_device() -> None:
    """The runtime copies and frees without making a context current, so one is made current for good."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise DriverError(f"{error}. Install NVIDIA's driver, for CUDA 12 or later") from None
    device, context = ctypes.c_int(), ctypes.c_void_p()
    status = (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(device), 0)
        or driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), device)
        or driver.cuCtxSetCurrent(context)
    )
    if status == _STUB:
        raise DriverError("libcuda.so.1 is the toolkit's stub. Install NVIDIA's driver, and take the stub off the path")
    if status == _NO_DEVICE:
        raise DriverError("the driver finds no GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES")
    if status:
        raise DriverError(f"the driver cannot start, with CUDA error {status}. Check it with nvidia-smi")


class Cuda:
    def __init__(self, library: str) -> None:
        _open_device()
        self.runtime = Runtime(library, _advise)

    def launch(self, *, parameters: list[bytes | tuple[int, int]], **common: Any) -> list[bytes]:
        """A parameter is a value, or a pointer as a buffer's number and a distance in bytes from its start."""
        code, entry, grid, block, dynamic_shared, buffers = Launch(**common)
        call = self.runtime.call
        module, stream = call("mgpuModuleLoadJIT", code, 4), call("mgpuStreamCreate")
        hosts = [copy(buffer) for buffer in buffers]
        devices = [call("mgpuMemAlloc", len(host), stream, False) if len(host) else 0 for host in hosts]
        pairs = [(host, device) for host, device in zip(hosts, devices, strict=True) if len(host)]
        for host, device in pairs:
            call("mgpuMemcpy", device, host, len(host), stream)
        values = [p if isinstance(p, bytes) else struct.pack("q", devices[p[0]] + p[1]) for p in parameters]
        self.runtime.run(module, entry, [*grid, *block, dynamic_shared], stream, values)
        for host, device in pairs:
            call("mgpuMemcpy", host, device, len(host), stream)
        call("mgpuStreamSynchronize", stream)
        for _, device in pairs:
            call("mgpuMemFree", device, stream)
        call("mgpuStreamDestroy", stream)
        call("mgpuModuleUnload", module)
        return [host.raw for host in hosts]
