"""Where this distribution of MLIR keeps its files."""

import re
from pathlib import Path
from typing import Literal

__all__ = ["runtime_libs"]

_LINKS = Path(__file__).parent / "_mlir_libs"
_GPUS = ("cuda", "vulkan")


def _library_folder() -> Path:
    # Not from a link's target: a copy of the prefix may have files in place of links.
    return _LINKS.resolve().parents[3]


def runtime_libs(gpu: Literal["cuda", "vulkan"] | None = None) -> list[str]:
    """The libraries that compiled code calls, to pass as `ExecutionEngine(shared_libs=...)`.

    OpenMP's is among them if the `llvm-openmp` package is installed. With `gpu`, that GPU's runtime comes last.
    """
    if gpu is not None and gpu not in _GPUS:
        raise ValueError(f"gpu must be 'cuda', 'vulkan' or None, not {gpu!r}")
    # Arm's are for tests under an emulator: one claims that every processor has SME.
    names = [link.name for link in _LINKS.glob("libmlir_*.[0-9]*") if not link.name.startswith("libmlir_arm_")]
    # The utilities come first, each after those that it needs.
    names.sort(key=lambda name: ("_utils" not in name, "_runner_" in name, name))
    folder = _library_folder()
    paths = [folder / name for name in names]
    if not paths or not all(path.exists() for path in paths):
        raise FileNotFoundError(f"{folder} lacks MLIR's runtime libraries. Install mlir-python again.")
    suffix = names[0][names[0].index(".") :]
    openmp = folder / f"libomp{re.sub(r'[.][0-9]+', '', suffix)}"
    if openmp.exists():
        paths.append(openmp)
    if gpu is not None:
        paths.append(folder / f"libmlir_{gpu}_runtime{suffix}")
        if not paths[-1].exists():
            package = f"libmlir-{gpu}-runtime{re.findall('[0-9]+', suffix)[0]}"
            raise FileNotFoundError(f"{paths[-1]} is missing. Install the conda package {package}, which is for Linux.")
    return [str(path) for path in paths]
