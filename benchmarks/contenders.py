"""A process that times one model in one runtime."""

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from benchmarks.peers import PROGRAMS
from feedstock.errors import Failure


class Contender:
    """It is stopped between requests, so its idle threads may spin as they do for users, yet take no other's cores."""

    def __init__(self, child: "subprocess.Popen[bytes]", log: IO[str]) -> None:
        self._child, self._log = child, log

    def _ask(self, request: str) -> Any:
        assert self._child.stdin and self._child.stdout
        self._child.send_signal(signal.SIGCONT)
        try:
            os.write(self._child.stdin.fileno(), f"{request}\n".encode())
        except BrokenPipeError:
            line = b""
        else:
            line = self._child.stdout.readline()
        if not line:
            status = self._child.wait()
            self._log.seek(0)
            raise Failure(f"it ended with status {status}:\n{self._log.read()[-1500:].strip()}")
        self._child.send_signal(signal.SIGSTOP)
        return json.loads(line)

    def wait(self) -> None:
        """Until it has done its imports. If it ended instead, `load` says why."""
        with suppress(Failure):
            self._ask("wait")

    def load(self, threads: int, tolerance: float) -> tuple[float, float]:
        """Checks the outputs too. Gives the load's seconds, on the clock and of CPU time."""
        answer = self._ask(f"load {threads}")
        if not answer["error"] <= tolerance:
            raise Failure(f"its output is wrong by {answer['error']:.2g} of the largest value, above {tolerance:g}")
        return answer["wall"], answer["cpu"]

    def time(self) -> float:
        """The seconds of a call, in one short turn."""
        return float(self._ask("time")["seconds"])


@contextmanager
def start(python: Path, runner: str, source: str | Path, folder: Path) -> Iterator[Contender]:
    command = [str(part) for part in (python, "-B", PROGRAMS / "jit_serve.py", runner, source, folder)]
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        # If we are killed, the system hangs up on a stopped process only if it is in a group of its own.
        subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env=environment,
            preexec_fn=os.setpgrp,  # noqa: PLW1509
        ) as child,
    ):
        try:
            yield Contender(child, log)
        finally:
            child.kill()
