"""neighbours.py STEP...: load a driver, a runtime and MLIR into one process, in the order given."""

import ctypes
import sys
from pathlib import Path

LIB = Path(sys.prefix, "lib")


def driver():
    """As any other user of Vulkan does."""
    loader, instance, count = ctypes.CDLL(LIB / "libvulkan.so.1"), ctypes.c_void_p(), ctypes.c_uint32()
    assert loader.vkCreateInstance((ctypes.c_int32 * 16)(1), None, ctypes.byref(instance)) == 0
    assert loader.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), None) == 0
    assert count.value == 1


def engine():
    """Launches in this process, from lowered.mlir, which prints."""
    from mlir import ir
    from mlir.distribution import runtime_libs
    from mlir.execution_engine import ExecutionEngine

    module = ir.Module.parse(Path("lowered.mlir").read_text(), ir.Context())
    compiled = ExecutionEngine(module, shared_libs=runtime_libs(gpu="vulkan"))
    main, status = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(compiled.raw_lookup("main")), ctypes.c_int32()
    main(ctypes.byref(ctypes.pointer(status)))


def cuda():
    """Puts the CUDA runtime, whose functions have the same names, in the global scope."""
    from mlir import ir
    from mlir.distribution import runtime_libs
    from mlir.execution_engine import ExecutionEngine

    ctypes.CDLL(*Path(sys.prefix).glob("targets/*/lib/stubs/libcuda.so"))
    ExecutionEngine(ir.Module.parse("", ir.Context()), shared_libs=runtime_libs(gpu="cuda"))


for step in sys.argv[1:]:
    globals()[step]()
