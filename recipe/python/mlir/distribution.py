"""Where this distribution of MLIR keeps its files."""

import sys
from pathlib import Path

__all__ = ["runtime_libs"]

_LINKS = Path(__file__).parent / "_mlir_libs"
_SUFFIX = ".dylib" if sys.platform == "darwin" else ".so"
_RUNTIMES = ("mlir_float16_utils", "mlir_c_runner_utils", "mlir_runner_utils", "mlir_async_runtime")


def runtime_libs() -> list[str]:
    """The libraries that compiled code calls, to pass as `ExecutionEngine(shared_libs=...)`.

    OpenMP's is among them if the `llvm-openmp` package is installed.
    """
    paths = [(_LINKS / f"lib{name}{_SUFFIX}").resolve(strict=True) for name in _RUNTIMES]
    openmp = paths[0].with_name(f"libomp{_SUFFIX}")
    if openmp.exists():
        paths.append(openmp)
    return [str(path) for path in paths]
