"""What the checks know about a program or library, in any format."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from mlir_linkcheck.components import Component

Format = Literal["elf", "macho", "pe"]


@dataclass(frozen=True)
class Symbols:
    exported: frozenset[str]
    unique: frozenset[str] = frozenset()
    # Only of the symbols that stand for components.
    versions: Mapping[str, str] = field(default_factory=dict)


@dataclass(eq=False)
class Binary:
    path: Path  # with every link resolved
    format: Format
    machines: frozenset[str]  # several in a universal binary
    executable: bool
    soname: str | None
    needed: list[str]
    holds: frozenset[Component]
    read_symbols: Callable[[], Symbols]
    rpath: list[str] = field(default_factory=list)  # DT_RPATH or LC_RPATH: inherited by what this file loads
    runpath: list[str] | None = None  # even an empty one turns off the inherited paths
    symbolic: bool = False  # whether it binds to its own symbols before any other file's

    @cached_property
    def symbols(self) -> Symbols:
        """Slow, so it is read only for files that a finding may concern."""
        return self.read_symbols()

    @property
    def python_module(self) -> bool:
        return f"PyInit_{self.path.name.partition('.')[0]}" in self.symbols.exported

    def fits(self, other: "Binary") -> bool:
        """Whether one process can hold both."""
        return self.format == other.format and not self.machines.isdisjoint(other.machines)

    def is_twin(self, other: "Binary") -> bool:
        """Whether a process that has loaded one of the two takes it when a file needs the other."""
        return (
            self is not other and self.format == "elf" and self.fits(other) and self.soname == other.soname is not None
        )

    def exposes(self, component: Component) -> bool:
        return not self.executable and component.symbol in self.symbols.exported


# What loads what, ending in the file concerned.
Chain = tuple[Binary, ...]
