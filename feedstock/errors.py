"""Failures that the user can put right."""

import sys
from collections.abc import Callable


class Failure(Exception):
    """Its text says what went wrong and what to do; it is shown with no traceback."""


def reporting(action: Callable[[], int]) -> int:
    """Run `action`, and turn a failure into a message and an exit status."""
    try:
        return action()
    except (Failure, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nInterrupted. The same command resumes from the caches.", file=sys.stderr)
        return 130
