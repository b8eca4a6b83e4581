"""The last lines of a build."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path


def describe(packages: Sequence[Path], outdated: Sequence[str], channel: Path) -> str:
    width = max(len(package.name) for package in packages)
    lines = [f"  {package.name:{width}} {package.stat().st_size / 1e6:7.2f} MB" for package in packages]
    lines += [f"Removed {name}, built from an earlier recipe. --python builds it again." for name in outdated]
    place = shlex.quote(os.path.join(".", os.path.relpath(channel)))
    lines += ["", "Install with", f"  micromamba create -n demo -c {place} -c conda-forge mlir-python", ""]
    return "\n".join(lines)
