"""lavapipe under Khronos' validation layer, for every test that launches through Vulkan."""

import functools
import subprocess
import sys
from pathlib import Path

_SETTING = "VK_KHRONOS_VALIDATION_"
LOG_ONLY = {f"{_SETTING}DEBUG_ACTION": "VK_DBG_LAYER_ACTION_LOG_MSG"}
_START = "import ctypes as c, sys; c.CDLL(sys.argv[1]).vkCreateInstance((c.c_int * 16)(1), None, (c.c_void_p * 1)())"


@functools.cache
def variables(prefix: Path) -> dict[str, str]:
    """With these, an error is printed to the standard output, and ends the process with SIGTRAP."""
    chosen = {
        "VK_DRIVER_FILES": str(prefix / "share/vulkan/icd.d"),
        "VK_LAYER_PATH": str(prefix / "share/vulkan/explicit_layer.d"),
        "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
        f"{_SETTING}VALIDATE_SYNC": "true",
        f"{_SETTING}SYNCVAL_SHADER_ACCESSES_HEURISTIC": "true",
        f"{_SETTING}REPORT_FLAGS": "error",
        f"{_SETTING}DEBUG_ACTION": "VK_DBG_LAYER_ACTION_LOG_MSG,VK_DBG_LAYER_ACTION_BREAK",
        # A shader from a cache would be neither checked nor compiled.
        f"{_SETTING}CHECK_SHADERS_CACHING": "false",
        "MESA_SHADER_CACHE_DISABLE": "true",
    }
    # The loader passes over a layer that it cannot find, so the layer must say that it runs.
    asking = {**chosen, **LOG_ONLY, f"{_SETTING}REPORT_FLAGS": "info"}
    command = sys.executable, "-c", _START, prefix / "lib/libvulkan.so.1"
    said = subprocess.run(command, env=asking, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert "synchronization" in said.lower(), f"no layer checks Vulkan: install vulkan-validation-layers in {prefix}"
    return chosen
