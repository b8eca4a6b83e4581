"""A pytest plug-in with the `build` fixture: mlir.jit.compile for each place where a kernel can run."""

import functools
import subprocess
import sys
from pathlib import Path

import pytest
from mlir import jit
from mlir.jit.gpu import binaries
from simulator import Simulator


@functools.cache
def has_gpu():
    probe = "import ctypes; raise SystemExit(ctypes.CDLL('libcuda.so.1').cuInit(0) != 0)"
    return subprocess.run([sys.executable, "-c", probe], capture_output=True, check=False).returncode == 0


def assemble(code, folder):
    (folder / "kernel.ptx").write_bytes(code)
    for chip in ("sm_80", "sm_90"):
        command = [Path(sys.prefix, "bin/ptxas"), f"--gpu-name={chip}", "kernel.ptx", "-o", "kernel.cubin"]
        subprocess.run(command, cwd=folder, check=True)
        assert b".text.jit_kernel" in (folder / "kernel.cubin").read_bytes()


def validate(code, folder):
    """Other drivers are stricter than lavapipe."""
    subprocess.run([Path(sys.prefix, "bin/spirv-val"), "--target-env", "vulkan1.0", "-"], input=code, check=True)


@pytest.fixture(params=["lavapipe", "simulator", "nvidia"])
def build(request, monkeypatch, tmp_path):
    """Each kernel is also validated or assembled."""
    if request.param == "nvidia" and not has_gpu():
        pytest.skip("this machine has no NVIDIA GPU and driver")
    if request.param == "simulator":
        Simulator(monkeypatch)
    target, check = ("vulkan", validate) if request.param == "lavapipe" else ("cuda", assemble)
    serialise, codes = binaries.serialise, []

    def remember(device):
        codes[:] = serialise(device)
        return codes

    def build(source):
        program = jit.compile(source, target=target)
        assert codes
        for code in codes:
            check(code, tmp_path)
        return program

    monkeypatch.setattr(binaries, "serialise", remember)
    build.device = request.param
    return build
