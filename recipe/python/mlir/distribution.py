"""What this distribution adds to MLIR for finding and loading native code."""

import os
import re
from pathlib import Path
from typing import Literal

__all__ = ["load_plugin", "runtime_libs"]

_LINKS = Path(__file__).parent / "_mlir_libs"
_GPUS = ("cuda", "vulkan")


def _common(folder: Path) -> list[str]:
    """The versioned names in `folder` of the runtime libraries that any machine can use."""
    # Arm's are for tests under an emulator: one claims that every processor has SME.
    others = tuple(f"libmlir_{kind}_" for kind in ("arm", *_GPUS))
    return [file.name for file in folder.glob("libmlir_*.[0-9]*") if not file.name.startswith(others)]


def runtime_libs(gpu: Literal["cuda", "vulkan"] | None = None) -> list[str]:
    """The libraries that compiled code calls, to pass as `ExecutionEngine(shared_libs=...)`.

    OpenMP's is among them if conda's `llvm-openmp` or the wheel's extra `openmp` is installed.
    With `gpu`, that GPU's runtime comes last.
    """
    if gpu is not None and gpu not in _GPUS:
        raise ValueError(f"gpu must be 'cuda', 'vulkan' or None, not {gpu!r}")
    # Only the conda package has versioned links. They are not followed: a copy of the prefix may have files there.
    linked = _common(_LINKS)
    folder = _LINKS.resolve().parents[3] if linked else _LINKS.resolve().with_name("lib")
    names = linked or _common(folder)
    # The utilities come first, each after those that it needs.
    names.sort(key=lambda name: ("_utils" not in name, "_runner_" in name, name))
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
            remedy = f"the conda package {package}, which is for Linux" if linked else f"the extra mlir-python[{gpu}]"
            raise FileNotFoundError(f"{paths[-1]} is missing. Install {remedy}.")
    return [str(path) for path in paths]


def load_plugin(path: str | os.PathLike[str], kind: Literal["dialect", "pass"] | None = None) -> None:
    """Loads a plug-in of mlir-opt. Its passes then run by name, and each Context made afterwards has its dialects.

    `kind` chooses one of its two entry points; by default, each that it has is called. Loading it again does nothing.
    Raises ImportError with the loader's reason.
    """
    from mlir import _plugins  # loads MLIR, which runtime_libs does not need

    _plugins.load(Path(path), kind)
