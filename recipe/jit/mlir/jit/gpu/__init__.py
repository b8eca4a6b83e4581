"""Lower a module so that its kernels run on a GPU, and the rest on the host.

Every buffer lives on the host. A launch copies its arguments to the device, waits for the kernel, and copies them back.
"""

from typing import Literal

from mlir.distribution import runtime_libs

from .. import frontend
from ..backend import buffers, llvm
from ..calling import callbacks
from ..core.steps import Lowering
from ..errors import CompileError
from ..upstream import fusion, math_ops
from . import host, kernels, mapping, ptx, spirv
from .launcher import Launcher

_OUTLINE = "gpu-launch-sink-index-computations, gpu-kernel-outlining"


def lower(state: Lowering, target: Literal["cuda", "vulkan"]) -> list[str]:
    """Gives the new symbols of the public functions, in order."""
    library = runtime_libs(gpu=target)[-1]
    state.rewrite("Keep the gpu dialect's buffers on the host", host.keep_buffers)
    symbols = frontend.to_linalg(state)
    if state.find("async.") or any(map(buffers.is_sparse, state.find())):
        raise CompileError(f"{state.origin}: async ops and sparse tensors need target='cpu'")
    frontend.generalize(state)
    fusion.fuse(state)
    buffers.bufferize(state)
    state.passes("Outline the source's kernels", _OUTLINE)
    state.rewrite("Launch a thread for each element that a linalg op writes", mapping.launch_all, target == "vulkan")
    state.passes("Outline those kernels", _OUTLINE)

    device, found = kernels.separate(state)
    state.rewrite("Send launches to Python", host.call_launcher, found)
    programs = (ptx if target == "cuda" else spirv).build(device, found, library) if found else []
    launcher = Launcher(target, library, list(zip(found, programs, strict=True)))
    state.callbacks[host.LAUNCHER] = callbacks.wrap(launcher.launch)
    llvm.to_loops(state)
    math_ops.use_libm(state.module)
    llvm.to_llvm(state)
    return symbols
