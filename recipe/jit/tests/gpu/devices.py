"""A pytest plug-in with the `build` fixture: mlir.jit.compile for each place where a kernel can run."""

import functools
import subprocess
import sys
from pathlib import Path

import kit
import pytest
from mlir import jit
from mlir.jit.core.editing import body, children, splice, walk
from mlir.jit.core.terms import Term, before, constant, emit, integer
from mlir.jit.gpu import ptx, spirv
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


def on(*devices, slow=()):
    """Chooses where a test runs by default, and where with --all. A GPU is used wherever the simulator is."""
    chosen = [*devices, *map(kit.slow, slow)]
    return pytest.mark.parametrize("build", chosen + ["nvidia"] * ("simulator" in (*devices, *slow)), indirect=True)


mostly_vulkan = on("lavapipe", slow=["simulator"])


@pytest.fixture(params=[*map(kit.slow, ("lavapipe", "simulator")), "nvidia"])
def build(request, monkeypatch, tmp_path):
    """Each kernel is also validated or assembled. A test runs only with --all, unless `on` says otherwise."""
    if request.param == "nvidia" and not has_gpu():
        pytest.skip("this machine has no NVIDIA GPU and driver")
    if request.param == "simulator":
        Simulator(monkeypatch)
    target, module, check = ("vulkan", spirv, validate) if request.param == "lavapipe" else ("cuda", ptx, assemble)
    build_kernels, binaries = module.build, []

    def remember(*arguments):
        binaries[:] = build_kernels(*arguments)
        return binaries

    def build(source):
        binaries.clear()
        program = jit.compile(source, target=target)
        assert binaries
        for binary in binaries:
            check(binary.code, tmp_path)
        return program

    monkeypatch.setattr(module, "build", remember)
    build.device = request.param
    return build


@pytest.fixture
def cutting(monkeypatch):
    """Vulkan kernels end their loops as under Debian 12's lavapipe: after 65,535 turns in all.

    The test that ends a loop costs it a turn, and one of each loop inside it.
    """
    convert = spirv._convert

    def limit(device, kernels):
        for kernel in device.find("gpu.func"):
            type = "memref<1xi32, #spirv.storage_class<Function>>"
            start = children(body(kernel))[0]
            (turns,) = map(Term, splice(start, f"memref.alloca() : {type}"))
            with before(start):
                emit("memref.store", [constant(0, integer(32)), turns, constant(0)])
            for op in walk(kernel, "scf.condition"):
                with before(op):
                    made = emit("memref.load", [turns, constant(0)], integer(32))[0]
                    cost = Term(op.operands[0]).choose(made.like(1), len(walk(op.parent, "scf.while")))
                    emit("memref.store", [made + cost, turns, constant(0)])
                    op.operands[0] = (Term(op.operands[0]) & (made < 65535)).value
        convert(device, kernels)

    monkeypatch.setattr(spirv, "_convert", limit)
