import os
import shutil
import sys

import pytest

from support import PLATFORM, RECIPE, run
from wheels.venvs import DEVELOPMENT, Venv, built, pin, tag_of


@pytest.fixture(scope="session")
def system_python():
    """The Python that ran build-locally.py, or None if it has no wheel or cannot make a venv."""
    if sys.platform != "linux":
        pytest.skip("the wheels are for Linux only")
    if RECIPE.assertions:
        pytest.skip("the assertions build has no wheels")
    if not built("mlir_python"):
        pytest.fail("there are no wheels: run ./build-locally.py --test")
    python = os.environ.get("MLIR_TEST_PYTHON")
    usable = python and built("mlir_python", tag_of(python))
    return python if usable and not run(python, "-c", "import ensurepip", check=False).returncode else None


@pytest.fixture(scope="session")
def base_python(system_python, environment):
    """The system's Python if it will do, and else conda-forge's, alone in its environment."""
    if system_python:
        return system_python
    minor = built("mlir_python")[0].name.split("-")[3].removeprefix("cp3")
    return environment("bare", f"python 3.{minor}.*", ours=False).prefix / "bin/python"


@pytest.fixture(scope="session")
def venv(base_python, tmp_path_factory):
    """Makes a venv with these requirements."""
    base = tmp_path_factory.mktemp("venvs")
    yield lambda name, *requirements: Venv.of(base_python, base / name, *requirements)
    shutil.rmtree(base)


@pytest.fixture(scope="session")
def pip_user(venv):
    """Every wheel but the GPU runtimes, in a folder with an awkward name."""
    return venv("my venv größe", pin("tools", "linkcheck", "openmp"), "ml_dtypes", "scipy")


@pytest.fixture(scope="session")
def system_compiler():
    if not shutil.which("g++", path=os.defpath):
        pytest.skip("the system has no g++")


@pytest.fixture(scope="session")
def author(venv, system_compiler):
    """What the author of a dialect has, with no conda."""
    # The standalone example of MLIR 22 gives no version, which a later scikit-build-core refuses.
    tools = "cmake", "ninja", "nanobind<2.13", "pybind11", "scikit-build-core<0.12"
    return venv("author", "--no-compile", pin(), DEVELOPMENT, *tools)


@pytest.fixture(scope="session")
def old_system(environment, system_python):
    """A venv, and a way to run a program on glibc 2.28 and the C++ runtime of GCC 8, as in manylinux_2_28."""
    old = environment("old", "libstdcxx-ng 8.*", "libgcc-ng 8.*", f"sysroot_{PLATFORM} 2.28.*", ours=False).prefix
    (glibc,) = old.glob("*/sysroot/lib64")
    # The system's Python may need a later glibc, and conda-forge's does not.
    minor = built("mlir_python")[0].name.split("-")[3].removeprefix("cp3")
    python = environment("bare", f"python 3.{minor}.*", ours=False).prefix
    user = Venv.of(python / "bin/python", old / "venv", "--no-compile", pin("tools"))
    (old / "lib/libz.so.1").symlink_to(python / "lib/libz.so.1")
    # Preloaded, since Python's run path leads to later ones.
    runtime = {"LD_PRELOAD": f"{old}/lib/libstdc++.so.6:{old}/lib/libgcc_s.so.1"}
    loader = glibc / "ld-2.28.so", "--library-path", f"{glibc}:{old}/lib"
    return user, lambda *command, **options: user.run(*loader, *command, env=runtime, **options)


@pytest.fixture(scope="session")
def drivers(environment):
    """Other LLVMs, another MLIR and allocators, from conda-forge alone."""
    # Not its jemalloc, which lacks aligned_alloc and so crashes any program that calls that.
    specs = "pocl-cpu 7.1.*", "libvulkan-loader", "libllvm22", "libmlir21", "gperftools", "mimalloc"
    return environment("drivers", *specs, ours=False).prefix
