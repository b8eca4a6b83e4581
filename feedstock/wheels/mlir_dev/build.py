"""A build backend: scikit-build-core, and then what mlir-repair-wheel does.

It has no hook for the metadata alone, since the requirements follow from what the binaries link.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from scikit_build_core import build  # type: ignore[import-not-found]
from scikit_build_core.build import (  # type: ignore[import-not-found]
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
)

from . import Unfit
from .repair import repair

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
]
_Settings = dict[str, Any] | None


def _repaired(hook: Callable[[str, _Settings], str], folder: str, settings: _Settings) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            wheel, added = repair(Path(scratch, hook(scratch, settings)), Path(folder))
        except Unfit as error:
            sys.exit(f"error: cannot repair the wheel: {error}")
    project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8")).get("project", {})
    # An installer may take a static list from pyproject.toml, as uv does, and never see what was added.
    if added and "dependencies" not in project.get("dynamic", ()):
        wheel.unlink()
        pins = ", ".join(f"'{need}'" for need in added)
        sys.exit(f"error: in pyproject.toml, add {pins} to the project's dependencies, or make those dynamic.")
    return wheel.name


def build_wheel(wheel_directory: str, config_settings: _Settings = None, metadata_directory: str | None = None) -> str:
    return _repaired(build.build_wheel, wheel_directory, config_settings)


def build_editable(
    wheel_directory: str, config_settings: _Settings = None, metadata_directory: str | None = None
) -> str:
    return _repaired(build.build_editable, wheel_directory, config_settings)
