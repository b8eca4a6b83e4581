"""The conda-forge environment that the wheels are made with, and partly made of."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from feedstock import children, tools
from feedstock.cache import ROOT, Cache

# Some of each one's code is in a wheel.
_SHIPPED = ("llvmdev", "llvm-openmp", "zstd-static")


@dataclass(frozen=True)
class Toolbox:
    prefix: Path

    @classmethod
    def ensure(cls, cache: Cache, version: str, platform: str) -> "Toolbox":
        specs = tools.for_wheels(version, platform)
        toolbox = cls(tools.ensure(cache, specs))
        if not all(toolbox.licences(name).is_dir() for name in _SHIPPED):
            # The download cache was deleted, and only it has the licences. Installing fills it again.
            shutil.rmtree(toolbox.prefix)
            tools.ensure(cache, specs)
        return toolbox

    def builds(self) -> list[str]:
        """The exact build of every package."""
        return sorted(record.stem for record in self.prefix.glob("conda-meta/*.json"))

    def licences(self, package: str) -> Path:
        (build,) = (build for build in self.builds() if build.rsplit("-", 2)[0] == package)
        record = json.loads((self.prefix / f"conda-meta/{build}.json").read_bytes())
        return Path(record["extracted_package_dir"], "info/licenses")

    def run(self, program: str, *arguments: str | Path, purpose: str) -> str:
        """`program` is a pattern for one file in bin/. Returns what it printed."""
        (path,) = self.prefix.glob(f"bin/{program}")
        return children.require([path, *arguments], f"could not {purpose}.", cwd=ROOT)
