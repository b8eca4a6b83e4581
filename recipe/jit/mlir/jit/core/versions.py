"""What MLIR 21 and 22 spell differently."""

import ctypes
from functools import cache

from mlir._mlir_libs import _mlirExecutionEngine


@cache
def llvm() -> int:
    """The major version, which decides the types that some intrinsics take."""
    major = ctypes.c_uint()
    ctypes.CDLL(_mlirExecutionEngine.__file__).LLVMGetVersion(ctypes.byref(major), None, None)
    return major.value


@cache
def launch_module() -> str:
    """The attribute of `gpu.launch` that names the module to outline it into."""
    from mlir.dialects import gpu

    return "kernelModule" if hasattr(gpu.LaunchOp, "kernelModule") else "module"
