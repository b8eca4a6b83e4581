"""Drivers and libraries that compile with an LLVM, in one process with MLIR, and in either order."""

import os

import pytest

from mlir_linkcheck import check_paths
from support import HARNESS, MAJOR, PROGRAMS, SOVERSION, run

FOLDER = PROGRAMS / "beside"
OURS = f"lib/mlir{MAJOR}/libLLVM.so.{SOVERSION}"
PACKAGES = {
    "pocl": ["pocl-cpu 7.1.*"],
    "llvm": ["libllvm19"],
    "lavapipe": ["mesa-lavapipe", "libvulkan-loader"],
    "llvmpipe": ["mesa-llvmpipe", "libegl", "libopengl"],
    "libclang": [f"libclang13 {SOVERSION}.*"],
}
OTHERS = ["pocl", *(pytest.param(name, marks=pytest.mark.slow) for name in ("llvm", "lavapipe", "llvmpipe"))]


@pytest.fixture(scope="module")
def neighbour(request, environment):
    return request.param, environment(f"with {request.param}", "mlir-python", *PACKAGES[request.param]).prefix


def llvms(python, prefix, *steps, **variables):
    """Runs the steps, and gives the files of LLVM that were loaded."""
    variables["PYTHONPATH"] = f"{HARNESS.parent}:{HARNESS.parents[1]}/common"
    printed = run(python, FOLDER / "steps.py", prefix, *steps, env=variables).stdout
    return [line for line in printed.splitlines() if line.startswith("/")]


def collisions(prefix):
    """One of pocl's devices finds another only once that is loaded, which is a warning of another kind."""
    findings = check_paths([prefix]).findings
    return [found.message for found in findings if found.severity != "note" and "libpocl-devices" not in found.message]


@pytest.mark.parametrize("neighbour", OTHERS, indirect=True)
def test_python_beside_another_llvm(neighbour):
    step, prefix = neighbour
    for order in (("mlir", step), (step, "mlir")):
        loaded = llvms(prefix / "bin/python", prefix, *order)
        assert (len(loaded), str(prefix / OURS) in loaded) == (2, True)
    assert collisions(prefix) == []


@pytest.mark.slow
@pytest.mark.parametrize("neighbour", ["libclang"], indirect=True)
def test_conda_forges_users_of_our_version_share_one_llvm_with_us(neighbour):
    step, prefix = neighbour
    assert llvms(prefix / "bin/python", prefix, "mlir", step) == [str(prefix / OURS)]
    assert llvms(prefix / "bin/python", prefix, step, "mlir") == [f"{prefix}/lib/{os.path.basename(OURS)}"]
    assert collisions(prefix) == []


@pytest.fixture(scope="module")
def built(developer, tmp_path_factory):
    """With conda's flags, which put conda-forge's libLLVM on the run path."""
    folder = tmp_path_factory.mktemp("beside")
    developer.shell(f"cmake -S '{FOLDER}' -B . -G Ninja -DCMAKE_CXX_FLAGS=-DNDEBUG && ninja", cwd=folder)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("neighbour", OTHERS, indirect=True)
def test_what_cmake_links_works_beside_another_llvm(neighbour, developer, built):
    step, prefix = neighbour
    for order in (("native", step), (step, "native", "mlir")):
        program = llvms(built / "python", prefix, *order, PYTHONHOME=developer.prefix)
        module = llvms(developer.prefix / "bin/python", prefix, *order, SQUARES=built / "libmodule.so")
        assert program == module
        assert (len(program), str(developer.prefix / OURS) in program) == (2, True)
