"""Kernels run on lavapipe, the Vulkan driver that needs no GPU, and the validation layer may report no error."""

import sys
from pathlib import Path

import pytest
import validation


@pytest.fixture(autouse=True)
def validated(monkeypatch, capfd):
    for name, value in (validation.variables(Path(sys.prefix)) | validation.LOG_ONLY).items():
        monkeypatch.setenv(name, value)
    yield
    printed = capfd.readouterr().out
    assert "Validation Error" not in printed, printed
