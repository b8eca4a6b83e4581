"""Whatever goes wrong raises, says what to install or change, and leaves the arguments as they were."""

import ctypes
import os
import re
import shutil
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from devices import has_gpu
from mlir import jit
from mlir.distribution import runtime_libs
from mlir.jit.gpu import process, ptx
from mlir.jit.gpu.worker import runtime
from simulator import Simulator
from test_gpu_kernels import AXPY, launch
from test_gpu_models import elementwise

(STUB,) = Path(sys.prefix).glob("targets/*/lib/stubs/libcuda.so")


@pytest.fixture(scope="module")
def vulkan():
    return jit.compile(AXPY, target="vulkan").axpy


@pytest.fixture(scope="module")
def cuda():
    return jit.compile(AXPY, target="cuda").axpy


def works(axpy, a=2.0):
    y = np.ones(8, np.float32)
    axpy(a, np.ones(8, np.float32), y, 1, 8)
    return (y == a + 1).all()


def fails(axpy, message, blocks=1, threads=8):
    y = np.ones(8, np.float32)
    with pytest.raises(jit.ExecutionError, match=rf"the \w+ kernel at <source>:\d+:\d+: .*{message}"):
        axpy(2.0, np.ones(8, np.float32), y, blocks, threads)
    return (y == 1).all()


def test_no_vulkan_driver(vulkan, monkeypatch, tmp_path):
    assert fails(vulkan, "blocks along x", blocks=2**30)  # so the next launch starts a process
    with monkeypatch.context() as patch:
        patch.setenv("VK_DRIVER_FILES", str(tmp_path / "absent.json"))
        assert fails(vulkan, "no Vulkan driver with a device. Correct or unset VK_DRIVER_FILES")
        patch.delenv("VK_DRIVER_FILES")
        patch.setenv("VK_LOADER_DRIVERS_DISABLE", "*")
        assert fails(vulkan, "Install your GPU's Vulkan driver, or mesa-lavapipe")
    assert works(vulkan)


@pytest.mark.slow
def test_the_devices_limits(vulkan):
    assert fails(vulkan, r"it has 4096 threads in a block, and llvmpipe .* allows 1024", threads=4096)
    with pytest.raises(jit.ExecutionError, match=r"134217732 bytes in a buffer, and llvmpipe .* allows 134217728"):
        vulkan(2.0, np.zeros(2**25 + 1, np.float32), np.zeros(8, np.float32), 1, 8)


def test_a_failure_in_the_vulkan_runtime():
    library = runtime.Runtime(runtime_libs(gpu="vulkan")[-1], lambda reason: "Advice")
    module = library.call("mgpuModuleLoad", b"code", 4)
    with pytest.raises(runtime.DriverError, match=r"the arguments must be memrefs, .*\. Advice"):
        library.run(module, "f", [1] * 6 + [0], 0, [bytes(4)])


@pytest.mark.slow
def test_a_driver_that_dies(vulkan):
    assert works(vulkan)
    process._workers["vulkan"].process.kill()
    assert fails(vulkan, "the driver's process ended with status -9")
    assert works(vulkan)


@pytest.mark.slow
def test_an_interruption_reaches_the_caller(vulkan):
    # A shell starts its background jobs with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    assert works(vulkan)
    worker = process._workers["vulkan"].process
    worker.send_signal(signal.SIGSTOP)
    threading.Timer(0.5, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        works(vulkan)
    assert worker.poll() is not None
    assert works(vulkan)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.slow
def test_threads_and_a_forked_child(vulkan):
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda a: works(vulkan, float(a)), range(4)))
    if not (child := os.fork()):
        try:
            os._exit(not works(vulkan, 5.0))
        finally:
            os._exit(2)
    assert works(vulkan)
    assert os.waitpid(child, 0)[1] == 0


def test_an_assertion(build):
    body = """
      memref.store %i, %x[] : memref<index>
      %fine = arith.cmpi ne, %i, %t : index
      cf.assert %fine, "it's \\"zero\\"" """
    f, x = build(launch("%i: index, %x: memref<index>", body)).f, np.array(7)
    with pytest.raises(jit.ExecutionError, match='it\'s "zero"'):
        f(0, x)
    assert x == 7
    f(2**40, x)
    assert x == 2**40


def test_no_cuda_driver(cuda):
    if has_gpu():
        pytest.skip("this machine has NVIDIA's driver")
    assert fails(cuda, "Install NVIDIA's driver|nvidia-smi")


def test_the_cuda_stub(cuda, monkeypatch, tmp_path):
    shutil.copy(STUB, tmp_path / "libcuda.so.1")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    assert fails(cuda, "the toolkit's stub. Install NVIDIA's driver")


def test_the_cuda_runtime_has_each_function_and_reports_the_stubs_failure():
    ctypes.CDLL(STUB)
    path = runtime_libs(gpu="cuda")[-1]
    assert [name for name in runtime._PROTOTYPES if not hasattr(ctypes.CDLL(path), name)] == []
    with pytest.raises(runtime.DriverError, match=r"^cu\w+\(.* failed with .*\. Advice"):
        runtime.Runtime(path, lambda reason: "Advice").call("mgpuMemAlloc", 8, None, False)


@pytest.mark.slow
def test_any_one_cuda_call_may_fail(monkeypatch):
    simulator = Simulator(monkeypatch)
    axpy = jit.compile(AXPY, target="cuda").axpy
    assert works(axpy)
    calls = simulator.calls
    assert "mgpuLaunchKernel" in calls
    for number in range(len(calls)):
        simulator.calls, simulator.failing = [], number
        assert fails(axpy, "CUDA_ERROR_OUT_OF_MEMORY. Use smaller arrays")
        assert simulator.calls == calls[: number + 1]


@pytest.mark.slow
def test_no_libdevice(monkeypatch, tmp_path):
    monkeypatch.setattr(jit.gpu, "runtime_libs", lambda gpu: [str(tmp_path / "lib/runtime.so")])
    for name in ptx._TOOLKITS:
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(jit.CompileError, match=r"__nv_expf is in NVIDIA's libdevice\. Install cuda-nvvm-tools"):
        jit.compile(elementwise("f32", "math.exp %a : f32"), target="cuda")


@pytest.mark.parametrize(
    ("target", "source", "message"),
    [
        ("vulkan", elementwise("bf16", "arith.addf %a, %b : bf16"), "Vulkan kernels have no bf16. Use one of f32"),
        ("vulkan", elementwise("f64", "math.exp %a : f64"), "Vulkan has no 'math.exp' of f64. Use f32"),
        ("vulkan", elementwise("i8", "math.ctlz %a : i8"), "Vulkan has no 'math.ctlz' of i8 or i16. Use i32"),
        ("vulkan", elementwise("f32", "math.cbrt %a : f32"), "math.cbrt"),
        ("cuda", elementwise("i48", "arith.addi %a, %b : i48"), "a kernel cannot take memref<?xi48"),
        ("cuda", AXPY.replace("blocks in", "clusters in (%c1, %c1, %c1) blocks in"), "cannot launch clusters"),
        ("cuda", "func.func @f() { %t = async.execute { async.yield } async.await %t : !async.token return }", "'cpu'"),
    ],
    ids=["bf16", "exp", "ctlz", "cbrt", "i48", "clusters", "async"],
)
def test_what_a_target_cannot_do(target, source, message):
    with pytest.raises(jit.CompileError, match=f"^<source>:.*{re.escape(message)}"):
        jit.compile(source, target=target)


def test_options_that_do_not_apply(tmp_path):
    for options in ({"target": "metal"}, {"target": "cuda", "threads": 2}, {"target": "vulkan", "pipeline": "cse"}):
        with pytest.raises(ValueError, match="target"):
            jit.compile(AXPY, **options)
    with pytest.raises(ValueError, match="only target='cpu' can be exported"):
        jit.compile(AXPY, target="vulkan").export(tmp_path / "axpy")
    with pytest.raises(ValueError, match="gpu must be 'cuda', 'vulkan' or None"):
        runtime_libs(gpu="metal")
