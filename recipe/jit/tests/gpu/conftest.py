import os
import sys
from pathlib import Path

import pytest
import validation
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
    """A Vulkan call that breaks the specification ends the worker, and so fails the test."""
    for name in [name for name in os.environ if name.startswith(_SETTINGS)]:
        monkeypatch.delenv(name)
    for name, value in validation.variables(Path(sys.prefix)).items():
        monkeypatch.setenv(name, value)
