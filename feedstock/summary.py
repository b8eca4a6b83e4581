"""The last lines of a build."""

import shlex
from collections.abc import Sequence
from pathlib import Path


def describe(packages: Sequence[Path], outdated: Sequence[str], channel: Path, specs: Sequence[str]) -> str:
    width = max(len(package.name) for package in packages)
    lines = [f"  {package.name:{width}} {package.stat().st_size / 1e6:7.2f} MB" for package in packages]
    lines += [f"Removed {name}, built from an earlier recipe. --python builds it again." for name in outdated]
    here = Path.cwd()
    place = shlex.quote(f"./{channel.relative_to(here)}" if channel.is_relative_to(here) else str(channel))
    lines += ["", "Install with", f"  micromamba create -n demo -c {place} -c conda-forge {' '.join(specs)}", ""]
    return "\n".join(lines)
