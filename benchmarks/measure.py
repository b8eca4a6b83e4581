"""Time commands in turn, so that a machine's slow moments fall on all of them."""

import hashlib
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from feedstock.errors import Failure

Command = Sequence[str | Path]


@dataclass
class Series:
    seconds: list[float] = field(default_factory=list)
    megabytes: float = 0

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    def __str__(self) -> str:
        return f"{self.median * 1e3:.0f} ms ({min(self.seconds) * 1e3:.0f} to {max(self.seconds) * 1e3:.0f})"


def ratio(a: Series, b: Series) -> float:
    """The median over rounds, each of which compares two runs that were next to each other."""
    return statistics.median(x / y for x, y in zip(a.seconds, b.seconds, strict=True))


def compare(commands: Sequence[Command], rounds: int, self_timed: bool = False) -> list[Series]:
    """All must print the same. A `self_timed` command writes its seconds to stderr."""
    series, outputs = [Series() for _ in commands], set()
    for _ in range(rounds):
        for command, result in zip(commands, series, strict=True):
            with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
                start = time.perf_counter()
                child = subprocess.Popen(command, stdout=stdout, stderr=stderr)
                _, status, usage = os.wait4(child.pid, 0)
                elapsed, child.returncode = time.perf_counter() - start, status
                stdout.seek(0)
                stderr.seek(0)
                if status:
                    raise Failure(f"{command[0]} failed:\n{stderr.read(2000).decode(errors='replace')}")
                outputs.add(hashlib.file_digest(stdout, "sha256").digest())
                result.seconds.append(float(stderr.read()) if self_timed else elapsed)
                result.megabytes = usage.ru_maxrss / 1024
        if len(outputs) != 1:
            raise Failure(f"the outputs differ, so the times cannot be compared: {commands}")
    return series
