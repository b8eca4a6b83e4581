"""Launch SPIR-V on the first Vulkan device, which is the one that the runtime takes."""

import ctypes
import math
import os
import struct
import sys
from pathlib import Path
from typing import Any, NoReturn

from .runtime import DriverError, Launch, Runtime, copy

_CHOICES = ("VK_DRIVER_FILES", "VK_ICD_FILENAMES")
# Offsets in VkPhysicalDeviceFeatures, and in VkPhysicalDeviceProperties.
_FEATURES = {"f64": 156, "i64": 160}
_NAME = slice(20, 276)
_LIMITS = {
    "bytes in a buffer": 324,
    "buffers": 372,
    "bytes of workgroup memory": 512,
    **{f"blocks along {axis}": 516 + 4 * n for n, axis in enumerate("xyz")},
    "threads in a block": 528,
    **{f"threads along {axis}": 532 + 4 * n for n, axis in enumerate("xyz")},
}


def _advise(reason: str) -> str:
    if "out of memory" in reason:
        return "Use smaller arrays"
    return "Check that the kernel stays inside its buffers, or choose another driver with VK_DRIVER_FILES"


def _first_device(loader: ctypes.CDLL) -> ctypes.c_void_p | None:
    instance, device, count = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_uint32(1)
    if loader.vkCreateInstance(copy(struct.pack("i60x", 1)), None, ctypes.byref(instance)) != 0:
        return None
    if loader.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), ctypes.byref(device)) < 0 or not count.value:
        return None
    return device


def _fall_back(folder: Path) -> NoReturn:
    """To the environment's drivers, which the loader does not search."""
    chosen = [name for name in _CHOICES if os.environ.get(name)]
    if not chosen and any(folder.glob("*.json")):
        # In a new process, since the system's drivers may have left their LLVM in this one.
        os.execve(sys.executable, sys.orig_argv, {**os.environ, _CHOICES[0]: str(folder)})
    advice = "Install your GPU's Vulkan driver, or mesa-lavapipe"
    if chosen and os.environ[chosen[0]] != str(folder):
        advice = f"Correct or unset {chosen[0]}"
    raise DriverError(f"there is no Vulkan driver with a device. {advice}")


class Vulkan:
    def __init__(self, library: str) -> None:
        self.runtime = Runtime(library, _advise)
        loader = ctypes.CDLL(library)  # also finds the symbols of the loader that it links
        device = _first_device(loader) or _fall_back(Path(library).parent.parent / "share/vulkan/icd.d")
        properties, features = copy(bytes(824)), copy(bytes(220))
        loader.vkGetPhysicalDeviceProperties(device, properties)
        loader.vkGetPhysicalDeviceFeatures(device, features)
        self.name = properties.raw[_NAME].partition(b"\0")[0].decode(errors="replace")
        self.limits = {name: struct.unpack_from("I", properties, at)[0] for name, at in _LIMITS.items()}
        self.types = {name for name, at in _FEATURES.items() if struct.unpack_from("I", features, at)[0]}
        self.stream = self.runtime.call("mgpuStreamCreate")  # it keeps the device open between launches

    def launch(self, *, shared: int, wide_types: list[str], **common: Any) -> list[bytes]:
        code, entry, grid, block, dynamic_shared, buffers = Launch(**common)
        # Drivers do not check these, and may compute anything.
        needs = max(map(len, buffers)), len(buffers), shared + dynamic_shared, *grid, math.prod(block), *block
        for (name, limit), need in zip(self.limits.items(), needs, strict=True):
            if need > limit:
                raise DriverError(f"it has {need} {name}, and {self.name} allows {limit}. Use fewer")
        for type in sorted(set(wide_types) - self.types):
            raise DriverError(f"{self.name} has no {type}. Use {type[0]}32")

        call = self.runtime.call
        module = call("mgpuModuleLoad", code, len(code))
        # The runtime copies these in and out. A kernel may load one element of an empty one.
        hosts = [copy(buffer or bytes(8)) for buffer in buffers]
        values = [struct.pack("q", word) for host in hosts for word in (ctypes.addressof(host), len(host))]
        self.runtime.run(module, entry, [*grid, *block, 0], self.stream, values)
        call("mgpuModuleUnload", module)
        return [host.raw[: len(buffer)] for host, buffer in zip(hosts, buffers, strict=True)]
