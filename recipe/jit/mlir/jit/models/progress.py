"""Show on a terminal what a long load is doing."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator

_QUIET, _PERIOD = 1.0, 0.2  # seconds
_CLEAR = "\r\x1b[K"
Report = Callable[[str], None]


def _terminal() -> int | None:
    with contextlib.suppress(AttributeError, OSError, ValueError):
        if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            return sys.stderr.fileno()
    return None


@contextlib.contextmanager
def shown(name: str) -> Iterator[Report]:
    """Gives a function that takes the name of each stage. The line is erased at the end."""
    stages, done, start, terminal = ["reading"], threading.Event(), time.monotonic(), _terminal()
    if terminal is None:
        yield stages.append
        return

    def paint() -> None:
        # Not through sys.stderr, whose lock a forked importer would inherit.
        with contextlib.suppress(OSError):
            if done.wait(_QUIET):
                return
            while not done.is_set():
                line = f"mlir.jit: {time.monotonic() - start:.0f} s: {stages[-1]} {name}"
                width = os.get_terminal_size(terminal).columns or 80
                os.write(terminal, (_CLEAR + "".join(filter(str.isprintable, line))[: width - 1]).encode())
                done.wait(_PERIOD)
            os.write(terminal, _CLEAR.encode())

    painter = threading.Thread(target=paint, daemon=True)
    painter.start()
    try:
        yield stages.append
    finally:
        done.set()
        painter.join()
