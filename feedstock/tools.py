"""The pinned build tools, installed into the cache with nothing but Python."""

import hashlib
import importlib.util
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from feedstock import children
from feedstock.cache import ROOT, Cache
from feedstock.errors import Failure

_RATTLER = "py-rattler==0.22.0"
BUILD = ("python 3.13.*", "rattler-build ==0.63.0", "py-rattler ==0.22.0", "pyyaml 6.*")
# Also in the environments that have the bindings.
FOR_SOURCES = ("mypy ==1.20.0", "py-lief ==0.17.6", "pytest 9.*", "ruff ==0.16.9", "zstandard")
CHECK = (
    *BUILD,
    *FOR_SOURCES,
    "actionlint ==1.7.12",
    "conda 26.1.*",
    "conda-build 26.3.*",
    "conda-forge-pinning ==2026.03.23.08.57.16",
    "conda-smithy ==3.57.0",
    "micromamba 2.*",
    "numpy 2.*",
    "shellcheck ==0.11.0",
    "types-pyyaml",
    "wcmatch",
)
# What runs mlir.jit's exports on other processors than an x86 machine's own. Valgrind's has no AVX-512.
EMULATORS = ("gcc_impl_linux-64 14.*", "gcc_impl_linux-aarch64 14.*", "qemu-execve-aarch64 10.*", "valgrind 3.*")


def for_wheels(version: str, platform: str) -> tuple[str, ...]:
    """What makes the wheels, and what they hold beside our packages. The compile has downloaded the large ones."""
    major, minor = version.partition(".")[0], version.rpartition(".")[0]
    return (
        *("python 3.13.*", "auditwheel ==6.6.0", "patchelf ==0.19.2", "wheel ==0.48.0"),
        *(f"clangxx_impl_{platform} 21.*", "lld 21.*", f"sysroot_{platform} 2.17.*"),
        *(f"libgcc-devel_{platform} 14.*", f"libstdcxx-devel_{platform} 14.*"),
        *(f"llvmdev {minor}.*", f"llvm-openmp {major}.*", "zlib 1.*", "zstd-static 1.5.*"),
    )


def _run(command: Sequence[str | Path], purpose: str, **environment: str) -> None:
    children.require(command, f"could not {purpose}. Check the network, then run this again.", environment)


def _rattler(cache: Cache) -> Path:
    """A folder that holds py-rattler, the one thing that comes from PyPI."""
    folder = cache.tools / f"{_RATTLER}-{sys.implementation.cache_tag}"
    if not folder.exists():
        partial = cache.tools / "partial"
        shutil.rmtree(partial, ignore_errors=True)
        python: str | Path = sys.executable
        if not importlib.util.find_spec("pip"):
            if not importlib.util.find_spec("ensurepip"):
                raise Failure("this Python has neither pip nor ensurepip. Install one (Debian: python3-venv).")
            _run([python, "-m", "venv", "--clear", cache.tools / "venv"], "make a virtual environment")
            python = cache.tools / "venv/bin/python"
        _run([python, "-m", "pip", "install", "--no-user", "--target", partial, _RATTLER], "install py-rattler")
        partial.rename(folder)
    return folder


def location(cache: Cache, specs: Sequence[str]) -> Path:
    return cache.tools / hashlib.sha256("\n".join(specs).encode()).hexdigest()[:12]


def ensure(cache: Cache, specs: Sequence[str]) -> Path:
    """The prefix of an environment with `specs`, created on first use."""
    prefix = location(cache, specs)
    ready = prefix / ".ready"
    if not ready.exists():
        cache.require_space(3)
        print("Installing the build tools", flush=True)
        shutil.rmtree(prefix, ignore_errors=True)
        _run(
            [sys.executable, "-m", "feedstock.environments", prefix, *specs],
            "install the build tools from conda-forge",
            PYTHONPATH=os.pathsep.join(map(str, (_rattler(cache), ROOT))),
        )
        ready.touch()
    return prefix
