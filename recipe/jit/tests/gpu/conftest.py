import os
import sys
from pathlib import Path

import pytest
from devices import build, cutting  # noqa: F401
from mlir.jit.gpu import process

_SETTINGS = ("CUDA_", "GALLIUM_", "GALLIVM_", "LP_", "LVP_", "MESA_", "NIR_", "VK_")


@pytest.fixture(scope="session")
def no_workers():
    """One that another test started has that test's environment."""
    while process._workers:
        process._workers.popitem()[1].stop()


@pytest.fixture(autouse=True)
def lavapipe(monkeypatch, no_workers):
    """Hides the machine's own drivers. With a shader from its cache, lavapipe would not use its LLVM."""
    for name in [name for name in os.environ if name.startswith(_SETTINGS)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("VK_DRIVER_FILES", str(Path(sys.prefix, "share/vulkan/icd.d")))
    monkeypatch.setenv("MESA_SHADER_CACHE_DISABLE", "true")
