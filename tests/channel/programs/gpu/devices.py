"""The `build` fixture: mlir.jit.compile for each place where a kernel can run. Choose with pytest's -k."""

import functools
import subprocess
import sys
from pathlib import Path

import pytest
from mlir import jit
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


@pytest.fixture(params=["lavapipe", "simulator", "nvidia"])
def build(request, monkeypatch, tmp_path):
    """The simulator's kernels are also assembled."""
    if request.param == "nvidia" and not has_gpu():
        pytest.skip("this machine has no NVIDIA GPU and driver")
    simulator = Simulator(monkeypatch) if request.param == "simulator" else None

    def build(source):
        program = jit.compile(source, target="vulkan" if request.param == "lavapipe" else "cuda")
        assert "@jit.launch(" in program.lowered
        for code in simulator.sources if simulator else ():
            assemble(code, tmp_path)
        return program

    build.device = request.param
    return build
