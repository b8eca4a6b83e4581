"""From an importer's output to a program, or from the cache without the importer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .. import building, options
from ..cache import Cache, cached
from ..calling.program import Program
from ..core import gate
from ..importers import limits, source
from ..importers.child import Imported
from ..plan import Target
from .progress import Report


@dataclass(frozen=True)
class Builder:
    report: Report
    target: Target = "cpu"
    threads: int = 1
    cache: Cache = False

    def __post_init__(self) -> None:
        options.check(self.target, self.threads)

    def build(self, origin: str, key: Callable[[], list[Any]], convert: Callable[[], Imported]) -> tuple[Program, Any]:
        """`key` gives all that `convert` depends on. Also gives the importer's record."""

        def build() -> tuple[Program, Any]:
            self.report("importing")
            imported = convert()
            self.report("compiling")
            with gate.visit():
                limits.check_source(imported.text)
                module = source.parse(imported.text.encode(), origin)
                program = building.build(module, origin, imported.weights, self.target, self.threads, None)
            return program, imported.record

        return cached(self.cache, ["load", origin, key() if self.cache else None, self.target, self.threads], build)
