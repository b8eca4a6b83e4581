"""Failures that the user can put right."""

import signal
import sys
from collections.abc import Callable

UNSOLVABLE = 3
"""The exit status of environments.py where the channels cannot satisfy the request."""


class Failure(Exception):
    """Its text says what went wrong and what to do; it is shown with no traceback."""


def reporting(action: Callable[[], int]) -> int:
    """Run `action`, and turn a failure or a signal into a message and an exit status."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)
    try:
        return action()
    except (Failure, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nInterrupted. The same command resumes from the caches.", file=sys.stderr)
        return 130
