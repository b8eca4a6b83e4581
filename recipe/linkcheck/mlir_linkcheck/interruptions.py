"""End on a signal without a traceback, and leave nothing behind."""

import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def _exit(number: int, _frame: FrameType | None) -> None:
    for other in _SIGNALS:  # a second one must not cut the clean-up short
        signal.signal(other, signal.SIG_IGN)
    raise SystemExit(128 + number)


@contextmanager
def exiting_on_signals() -> Iterator[None]:
    """Turn the signals that end a command into SystemExit, so that every `finally` runs."""
    may_handle = threading.current_thread() is threading.main_thread()
    before = {number: signal.getsignal(number) for number in _SIGNALS if may_handle}
    try:
        for number, handler in before.items():
            if handler is not signal.SIG_IGN:  # as under nohup
                signal.signal(number, _exit)
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder that is removed even if a signal arrives during its removal."""
    folder = tempfile.TemporaryDirectory(prefix="mlir-linkcheck-")
    try:
        with folder:
            yield Path(folder.name).resolve()
    finally:
        folder.cleanup()
