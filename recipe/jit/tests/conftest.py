import ctypes
import platform
from importlib.metadata import version
from pathlib import Path

import pytest
from mlir import jit

_M_PERTURB = -6


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests marked slow")


def pytest_configure():
    """glibc overwrites what is allocated and freed, so that reading it cannot pass by luck."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_PERTURB, 165)


def pytest_report_header():
    return f"mlir.jit: {Path(jit.__file__).parent}, on MLIR {version('mlir-python')}"


def pytest_collection_modifyitems(config, items):
    for item in items:
        if item.get_closest_marker("slow") and not config.getoption("--all"):
            item.add_marker(pytest.mark.skip(reason="slow: run with --all"))
