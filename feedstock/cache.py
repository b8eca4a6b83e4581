"""The folder outside the checkout where everything reusable is kept."""

import fcntl
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from feedstock.errors import Failure

ROOT = Path(__file__).resolve().parent.parent
CHANNEL = ROOT / "build_artifacts"
WHEELHOUSE = ROOT / "wheelhouse"
DEV = ROOT / ".dev"


@dataclass(frozen=True)
class Cache:
    root: Path
    variant: str | None = None
    """The name of a build other than the default. Each has its own compile, packages, wheels and log."""

    @classmethod
    def locate(cls, variant: str | None = None) -> "Cache":
        base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        root = base.resolve() / "mlir-feedstock"
        if re.search(r"[\s,;:]", str(root)):
            raise Failure(
                f"conda's compiler flags cannot hold the path '{root}'. "
                "Set XDG_CACHE_HOME to a folder with no space, comma, colon or semicolon in its path."
            )
        return cls(root, variant)

    @property
    def _own(self) -> Path:
        return self.root / "variants" / self.variant if self.variant else self.root

    @property
    def tools(self) -> Path:
        return self.root / "tools"

    @property
    def downloads(self) -> Path:
        """conda packages and channel indexes."""
        return self.root / "rattler"

    @property
    def sources(self) -> Path:
        return self.root / "sources"

    @property
    def compile(self) -> Path:
        """ccache, ThinLTO's cache and the training profiles."""
        return self._own / "compile"

    @property
    def wheels(self) -> Path:
        """The last wheels."""
        return self._own / "wheels"

    @property
    def output(self) -> Path:
        """rattler-build's folder. Its path is in every ccache key, so it is the same for all clones."""
        return self._own / "output"

    @property
    def testing(self) -> Path:
        """The environments of one package's tests."""
        return self._own / "testing"

    @property
    def shared(self) -> Path:
        """The packages that are the same file in every variant."""
        return self.root / "shared"

    @property
    def scratch(self) -> Path:
        """The test suite's environments and files. On the disk of the downloads, environments are only links."""
        return self.root / "scratch"

    @property
    def mypy(self) -> Path:
        return self._own / "mypy"

    @property
    def channels(self) -> Path:
        """Links to channels whose own paths have a space."""
        return self.root / "channels"

    @property
    def models(self) -> Path:
        """PyTorch and the other peers of mlir.jit, and the models that they export."""
        return self.root / "models"

    @property
    def log(self) -> Path:
        return self._own / "build.log"

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other runs out. Every child inherits the lock, so it is free only once they have all ended."""
        self.root.mkdir(parents=True, exist_ok=True)
        with (self.root / "lock").open("a+") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                file.seek(0)
                raise Failure(
                    f"another run (process {file.read()}), or a program that it started, is using {self.root}. "
                    "Wait for it to end, or stop it."
                ) from None
            file.truncate(0)
            file.write(str(os.getpid()))
            file.flush()
            os.set_inheritable(file.fileno(), True)
            yield

    def require_space(self, gigabytes: int) -> None:
        free = shutil.disk_usage(self.root).free / 1e9
        if free < gigabytes:
            raise Failure(
                f"this needs {gigabytes} GB in {self.root}, which has {free:.1f} GB free. "
                "Free some space, or set XDG_CACHE_HOME to a larger disk."
            )
