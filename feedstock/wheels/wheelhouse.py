"""The folder that pip installs from."""

import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from feedstock.wheels.store import checksum

_OURS = re.compile(r"([^-]+-[^-]+)-0h[0-9a-f]{12}-[^-]+-[^-]+-(?:any|manylinux_\d+_\d+_(\w+))\.whl")


def _release(name: str) -> tuple[str, ...] | None:
    """What the wheels of one project, version and processor have in common, if we made them."""
    return found.groups("") if (found := _OURS.fullmatch(name)) else None


def _python(name: str) -> list[str]:
    project, _, _, python, *_ = name.split("-")
    return [project, python]


def publish(wheels: Sequence[Path], folder: Path) -> list[str]:
    """Copy `wheels` into `folder`, each whole or not at all.

    Everything else in it stays, except our earlier builds of the same versions, among which pip would
    choose blindly. Returns the names of those that nothing replaces: they were for other Pythons.
    """
    folder.mkdir(exist_ok=True)
    for wheel in wheels:
        target, partial = folder / wheel.name, folder / f".{wheel.name}.partial"
        if not (target.is_file() and checksum(target) == checksum(wheel)):
            try:
                shutil.copyfile(wheel, partial)
                partial.replace(target)
            finally:
                partial.unlink(missing_ok=True)
    names = {wheel.name for wheel in wheels}
    releases = set(map(_release, names)) - {None}
    earlier = sorted(
        file.name for file in folder.iterdir() if file.name not in names and _release(file.name) in releases
    )
    for name in earlier:
        (folder / name).unlink()
    return [name for name in earlier if _python(name) not in map(_python, names)]


def describe(wheels: Sequence[Path], outdated: Sequence[str], folder: Path, version: str) -> str:
    width = max(len(wheel.name) for wheel in wheels)
    lines = [
        f"  {wheel.name:{width}} {wheel.stat().st_size / 1e6:7.2f} MB" for wheel in sorted(wheels, key=lambda w: w.name)
    ]
    lines += [f"Removed {name}, built from an earlier recipe. --python builds it again." for name in outdated]
    place = shlex.quote(str(folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder))
    return "\n".join([*lines, "", "Install with", f"  pip install --find-links {place} mlir-python=={version}", ""])
