"""From the name of a processor to its architecture and features, as LLVM knows them."""

import difflib
import platform
import re
from dataclasses import dataclass
from functools import cache

from .. import targets
from . import child
from .features import ARM, X86, Architecture

_HOST, _OTHER = (ARM, X86) if platform.machine() in ("aarch64", "arm64") else (X86, ARM)
_ACCEPTED = (
    "cpu takes LLVM's name for a 64-bit x86 or Arm processor, such as 'x86-64-v3', 'znver3', 'neoverse-n1' or "
    "'cortex-a72', or None for this machine's. `llc -mtriple=x86_64 -mcpu=help` lists them, as does -mtriple=aarch64"
)


@dataclass(frozen=True)
class Processor:
    name: str
    architecture: Architecture
    features: tuple[str, ...]
    """Those of its architecture's table."""

    @property
    def family(self) -> targets.Family:
        return targets.family_of({*self.architecture.given, *self.features})

    @property
    def usual(self) -> tuple[str, ...]:
        """The features that an export uses, unless its source names instructions of others."""
        return tuple(name for name in self.features if name in self.architecture.ordinary or name in self.family.needs)


def find(cpu: str | None) -> Processor:
    if cpu is None:
        return _describe(targets.host("Name"), _HOST, targets.host("Features"))
    if not isinstance(cpu, str):
        raise TypeError(f"got a {type(cpu).__name__}, but {_ACCEPTED}")
    for architecture in (_HOST, _OTHER):
        if cpu in _names(architecture):
            return _describe(cpu, architecture)
    near = difflib.get_close_matches(cpu.lower()[:100], _names(_HOST) + _names(_OTHER))
    hint = f" (did you mean {' or '.join(map(repr, near))}?)" * bool(near)
    raise ValueError(f"unknown processor {cpu!r}{hint}: {_ACCEPTED}")


@cache
def _names(architecture: Architecture) -> list[str]:
    return re.findall(r"^ +(\S+) +- Select the \1 processor", child.ask(architecture, "help", "start").printed, re.M)


@cache
def _describe(name: str, architecture: Architecture, changes: str = "") -> Processor:
    """`changes` lists what a real processor has and lacks, whatever its name says."""
    known = list(filter(None, changes.split(",")))
    try:
        features = child.ask(architecture, name, "probe", known, list(architecture.features)).value
    except child.Refusal as refusal:
        if "64-bit" in str(refusal):
            raise ValueError(f"{name!r} is a 32-bit processor: {_ACCEPTED}") from None
        raise
    # The inliner overlooks cx16, which only the oldest x86 processors lack.
    return Processor(name, architecture, tuple(each for each in features if each != "cx16" or "ssse3" in features))
