"""Where this distribution of MLIR keeps its files."""

import sys
from pathlib import Path

__all__ = ["runtime_libs"]

_LINKS = Path(__file__).parent / "_mlir_libs"
_SUFFIX = ".dylib" if sys.platform == "darwin" else ".so"


def runtime_libs() -> list[str]:
    """The libraries that compiled code calls, to pass as `ExecutionEngine(shared_libs=...)`.

    OpenMP's is among them if the `llvm-openmp` package is installed.
    """
    # Arm's are for tests under an emulator: one claims that every processor has SME.
    links = [link for link in _LINKS.glob(f"libmlir_*[a-z]{_SUFFIX}") if not link.name.startswith("libmlir_arm_")]
    # The utilities come first, each after those that it needs.
    links.sort(key=lambda link: ("_utils" not in link.name, "_runner_" in link.name, link.name))
    paths = [link.resolve(strict=True) for link in links]
    if not paths:
        raise FileNotFoundError(f"{_LINKS} has no runtime libraries. Install mlir-python again.")
    openmp = paths[0].with_name(f"libomp{_SUFFIX}")
    if openmp.exists():
        paths.append(openmp)
    return [str(path) for path in paths]
