"""The tools and the runtime are in the package's environment; pytest, ptxas and the driver's stub are in another."""

import ctypes
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

LIB = Path(os.environ["PREFIX"], "lib")
(RUNTIME,) = LIB.glob("libmlir_cuda_runtime.so.*")
(UTILITIES,) = LIB.glob("libmlir_runner_utils.so.*")
(STUB,) = Path(sys.prefix).glob("targets/*/lib/stubs/libcuda.so")
SOURCE = Path(__file__).with_name("squares.mlir").read_text()


def run(*command, text=None):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def lower(chip):
    # From LLVM 22, the default version of PTX is an error for these chips.
    options = f"cubin-format=isa cubin-chip={chip} cubin-features=+ptx80"
    return run("mlir-opt", f"--gpu-lower-to-nvvm-pipeline={options}", text=SOURCE)


def has_gpu():
    """Asks in another process, since this one loads the stub under the driver's name."""
    probe = "import ctypes; raise SystemExit(ctypes.CDLL('libcuda.so.1').cuInit(0) != 0)"
    return subprocess.run([sys.executable, "-c", probe], capture_output=True, check=False).returncode == 0


@pytest.fixture(scope="module")
def runtime():
    ctypes.CDLL(STUB)
    return ctypes.CDLL(RUNTIME)


@pytest.mark.parametrize("chip", ["sm_80", "sm_90"])
def test_ptxas_assembles_the_kernel(chip, tmp_path):
    (escaped,) = re.findall(r'assembly = "([^"]*)"', lower(chip))
    ptx = re.sub(r"\\([0-9A-F]{2})", lambda found: chr(int(found[1], 16)), escaped)
    assert f".target {chip}" in ptx
    (tmp_path / "kernel.ptx").write_text(ptx)
    run("ptxas", f"--gpu-name={chip}", tmp_path / "kernel.ptx", "-o", tmp_path / "kernel.cubin")
    assert b".text.main_kernel" in (tmp_path / "kernel.cubin").read_bytes()


def test_every_function_that_the_code_calls_is_exported(runtime):
    code = run("mlir-translate", "--mlir-to-llvmir", text=lower("sm_80"))
    needed = set(re.findall(r"^declare .*@(mgpu\w+)", code, re.MULTILINE))
    assert {"mgpuModuleLoadJIT", "mgpuMemAlloc", "mgpuMemcpy", "mgpuLaunchKernel"} <= needed
    assert [name for name in needed if not hasattr(runtime, name)] == []


def test_a_failed_call_reaches_the_host(runtime):
    """The stub fails every call."""
    runtime.mgpuEndChecked.restype = ctypes.c_char_p
    runtime.mgpuBeginChecked()
    runtime.mgpuStreamCreate()
    assert runtime.mgpuEndChecked().startswith(b"cuInit(")
    runtime.mgpuBeginChecked()
    assert runtime.mgpuEndChecked() is None


@pytest.mark.skipif(not has_gpu(), reason="this machine has no NVIDIA GPU and driver")
def test_the_kernel_runs():
    libraries = f"--shared-libs={RUNTIME},{UTILITIES}"
    printed = run("mlir-runner", "--entry-point-result=void", libraries, text=lower("sm_50"))
    assert printed.replace(" ", "").splitlines()[-1] == "[0,1,4,9,16,25,36,49]"
