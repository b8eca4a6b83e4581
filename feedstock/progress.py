"""Run a command with all of its output in the log, and only its progress on the screen."""

import re
import subprocess
import sys
import time
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path

from feedstock import children
from feedstock.errors import Failure

_STAGES = (
    (re.compile(r"^Building new staging cache"), "Compiling MLIR"),
    (re.compile(r"^-- stage: (.*)"), r"  \1"),
    (re.compile(r"^Archive written to '.*/(.*)\.conda'"), r"Packaged \1"),
)
_NINJA = re.compile(r"^\[(\d+)/(\d+)\] ")
_ERROR = re.compile(r"\berror\b|^FAILED|×", re.IGNORECASE)  # noqa: RUF001


class Progress:
    def __init__(self, log: Path) -> None:
        self._log = log
        self._start = time.monotonic()
        self._last_count = 0.0
        log.parent.mkdir(parents=True, exist_ok=True)
        self._log_started = False

    def say(self, text: str, end: str = "\n") -> None:
        minutes, seconds = divmod(int(time.monotonic() - self._start), 60)
        erase = "\r\033[K" if sys.stdout.isatty() else ""
        print(f"{erase}[{minutes:2}:{seconds:02}] {text}", end=end, flush=True)

    def _show(self, line: str) -> None:
        for pattern, text in _STAGES:
            if found := pattern.match(line):
                self.say(found.expand(text))
        terminal = sys.stdout.isatty()
        if (count := _NINJA.match(line)) and time.monotonic() - self._last_count > (0.2 if terminal else 60):
            self._last_count = time.monotonic()
            self.say(f"    step {count[1]} of {count[2]}", end="" if terminal else "\n")

    def run(self, command: Sequence[str | Path], environment: Mapping[str, str], failure: str) -> None:
        tail: deque[str] = deque(maxlen=12)
        errors: list[str] = []
        # A run with nothing to do leaves the last real log alone.
        mode, self._log_started = "a" if self._log_started else "w", True
        with (
            self._log.open(mode, buffering=1, encoding="utf-8") as log,
            children.start(command, environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as child,
        ):
            for line in child.stdout or ():
                log.write(line)
                self._show(line)
                tail.append(line[:200].rstrip())
                if _ERROR.search(line[:300]) and not _NINJA.match(line):
                    errors.append(tail[-1])
        if child.returncode:
            shown = [line for line in errors[:5] if line not in tail] + list(tail)
            raise Failure(f"{failure}. The full log is {self._log}.\n" + "\n".join(shown))
