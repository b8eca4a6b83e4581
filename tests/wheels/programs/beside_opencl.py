"""beside_opencl.py STEP...: take turns with an OpenCL driver that compiles through its own LLVM."""

import sys

import numpy as np


def mlir():
    import harness
    from mlir.distribution import runtime_libs

    harness.check_square(runtime_libs())


def driver():
    import pyopencl as cl
    import pyopencl.array

    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    numbers = pyopencl.array.to_device(queue, np.arange(5, dtype=np.int32))
    source = f"kernel void add(global int *x) {{ x[get_global_id(0)] += {turn}; }}"
    cl.Program(queue.context, source).build().add(queue, numbers.shape, None, numbers.data)
    assert numbers.get().tolist() == [turn + n for n in range(5)]


for turn, step in enumerate(2 * sys.argv[1:], 1):  # noqa: B007 - driver() reads it
    globals()[step]()
with open("/proc/self/maps") as maps:
    assert "/libLLVM.so.19" in maps.read()
