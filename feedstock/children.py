"""Run programs so that none outlives the driver, or works without its lock."""

import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from feedstock.errors import Failure

Command = Sequence[str | Path]
_Variables = Mapping[str, str] | None

# The leader of the child's process group. Its input closes however the driver ends, `kill -9` included.
# The signal is one that can be caught, because ninja must pass it on to compilers in groups of their own.
_GUARD = ("/bin/sh", "-c", "read -r line; kill -s TERM 0")


@contextmanager
def start(command: Command, environment: _Variables = None, **options: Any) -> Iterator["subprocess.Popen[str]"]:
    """Waits for the child at the end of the block. An exception in the block stops it, with all that it started."""
    # Popen's process_group needs Python 3.11.
    guard = subprocess.Popen(_GUARD, stdin=subprocess.PIPE, preexec_fn=os.setpgrp)  # noqa: PLW1509
    try:
        with subprocess.Popen(
            command,
            env={**os.environ, **(environment or {})},
            stdin=subprocess.DEVNULL,
            encoding="utf-8",
            errors="replace",
            close_fds=False,  # the lock is the one descriptor that can be inherited
            preexec_fn=partial(os.setpgid, 0, guard.pid),  # noqa: PLW1509
            **options,
        ) as child:
            try:
                yield child
                child.wait()
            finally:
                guard.communicate()
    finally:
        if guard.returncode is None:
            guard.communicate()


def call(command: Command, environment: _Variables = None, cwd: Path | None = None) -> int:
    with start(command, environment, cwd=cwd) as child:
        return child.wait()


def capture(
    command: Command, environment: _Variables = None, cwd: Path | None = None
) -> "subprocess.CompletedProcess[str]":
    with start(command, environment, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        stdout, stderr = child.communicate()
    return subprocess.CompletedProcess(command, child.returncode, stdout, stderr)


def require(command: Command, failure: str, environment: _Variables = None, cwd: Path | None = None) -> str:
    """The command's output. If it fails, the error is `failure` and the last lines that the command printed."""
    done = capture(command, environment, cwd)
    if done.returncode:
        raise Failure("\n".join([failure, *(done.stdout + done.stderr).strip().splitlines()[-25:]]))
    return done.stdout
