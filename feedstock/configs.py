"""The platform configurations that conda-smithy renders into .ci_support/."""

import fnmatch
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from feedstock.errors import Failure
from feedstock.options import DEFAULT_PYTHON


def native_platform() -> str:
    system = {"Darwin": "osx"}.get(platform.system(), platform.system().lower())
    return f"{system}-{platform.machine().replace('x86_64', '64')}"


@dataclass(frozen=True)
class Config:
    file: Path
    """Any of the platform's files. They differ only in the version and build, which the command line chooses."""

    @property
    def name(self) -> str:
        """How the files' names start, such as `linux_64_`."""
        return "".join(f"{part}_" for part in self.file.stem.split("_")[:2])

    @property
    def platform(self) -> str:
        return self.name.rstrip("_").replace("_", "-")

    def pythons(self, wanted: Sequence[str] | None) -> dict[str, str]:
        """The chosen versions, each with its variant value: {"3.12": "3.12.* *_cpython"}."""
        # This runs before any tool is installed, so there is no YAML parser yet.
        lines = re.findall(r"^- ((3\.\d+)\.\* .*)$", self.file.read_text(), re.MULTILINE)
        known = {version: variant for variant, version in lines}
        wanted = wanted or [DEFAULT_PYTHON]
        for version in wanted:
            if version not in (*known, "all"):
                raise Failure(f"Python '{version}' is not supported. Choose from {', '.join(known)}, or all.")
        return {version: variant for version, variant in known.items() if version in wanted or "all" in wanted}


def platforms(root: Path) -> dict[str, Config]:
    """One config for each, by its name."""
    return {config.name: config for config in map(Config, sorted((root / ".ci_support").glob("*.yaml")))}


def choose(root: Path, name: str | None, pattern: str | None) -> Config:
    everything = platforms(root)
    choices = {stem: config for stem, config in everything.items() if fnmatch.fnmatch(stem, pattern or "*")}
    if not choices:
        raise Failure(f"no config matches '{pattern}'. There are: {', '.join(everything)}.")
    native = native_platform()
    if name is None and len(choices) == 1:
        (name,) = choices
    matches = [config for stem, config in choices.items() if (name or native) in (stem, config.platform)]
    if not matches:
        problem = f"unknown config '{name}'" if name else f"no config to choose from is for this machine ({native})"
        raise Failure(f"{problem}. Name one of: {', '.join(choices)}.")
    (config,) = matches
    if config.platform != native:
        raise Failure(f"{config.platform} cannot be built on {native}. Run this on a {config.platform} machine.")
    return config
