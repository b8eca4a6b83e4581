import sys
from pathlib import Path

import pytest
from devices import build  # noqa: F401


@pytest.fixture(autouse=True)
def lavapipe(monkeypatch):
    """Hides the machine's own drivers. With a shader from its cache, lavapipe would not use its LLVM."""
    monkeypatch.setenv("VK_DRIVER_FILES", str(Path(sys.prefix, "share/vulkan/icd.d")))
    monkeypatch.setenv("MESA_SHADER_CACHE_DISABLE", "true")
