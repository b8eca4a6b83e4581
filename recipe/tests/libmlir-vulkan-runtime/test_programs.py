"""Every way to run a module that has kernels. lavapipe brings an LLVM of another version into the process."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from launcher import RUNTIME

HERE = Path(__file__).parent
LIBRARIES = RUNTIME, *RUNTIME.parent.glob("libmlir_runner_utils.so.*")
DRIVER = """
import launcher, numpy
x = numpy.int32([21])
assert (launcher.launch(launcher.double(), x, x, stream=launcher.call("mgpuStreamCreate")), x[0]) == (None, 42)
"""
ENGINE = """
import ctypes, sys
from mlir import ir
from mlir.distribution import runtime_libs
from mlir.execution_engine import ExecutionEngine
engine = ExecutionEngine(ir.Module.parse(sys.stdin.read(), ir.Context()), shared_libs=runtime_libs(gpu="vulkan"))
ctypes.CFUNCTYPE(None, ctypes.c_void_p)(engine.raw_lookup("main"))(ctypes.byref(ctypes.pointer(ctypes.c_int32())))
"""


def run(*command, text=None):
    printed = subprocess.run(command, input=text, cwd=HERE, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert "Validation Error" not in printed, printed
    return printed


def check(*command, text=None):
    assert "[0,1,16,81,256,625,1296,2401]" in run(*command, text=text).replace(" ", "")


@pytest.fixture(scope="module")
def lowered():
    # The target comes after the conversion, or from MLIR 22 it would take the place of the module's target_env.
    passes = "--convert-gpu-to-spirv", "--spirv-attach-target", "--spirv-lower-abi-attrs", "--spirv-update-vce"
    text = run("mlir-opt", "squares.mlir", *passes)
    # The conversion leaves the spirv.module before its gpu.module, and the serialiser wants it inside.
    text = re.sub(r"(?ms)^(  spirv\.module .*?^  }\n)(  gpu\.module .*?\n)", r"\2\1", text)
    host = "--gpu-to-llvm=use-bare-pointers-for-kernels intersperse-sizes-for-kernels"
    passes = "--gpu-module-to-binary", "--convert-scf-to-cf", host, "--reconcile-unrealized-casts"
    return run("mlir-opt", *passes, text=text)


def test_an_executable(lowered, tmp_path):
    code = run("mlir-translate", "--mlir-to-llvmir", text=lowered)
    run("llc", "--filetype=obj", "--relocation-model=pic", "-o", tmp_path / "squares.o", text=code)
    flags = f"-Wl,-rpath,{RUNTIME.parent},--allow-shlib-undefined"
    run(os.environ["CC"], tmp_path / "squares.o", *LIBRARIES, flags, "-o", tmp_path / "squares")
    check(tmp_path / "squares")


def test_mlir_runner(lowered):
    check("mlir-runner", "--entry-point-result=i32", *(f"--shared-libs={path}" for path in LIBRARIES), text=lowered)


@pytest.mark.parametrize("program", [ENGINE + DRIVER, DRIVER + ENGINE], ids=["MLIR first", "driver first"])
def test_an_engine(lowered, program):
    check(sys.executable, "-B", "-c", program, text=lowered)


def test_mlir_jit():
    check(sys.executable, "-m", "mlir.jit", "--target=vulkan", "squares.mlir")
