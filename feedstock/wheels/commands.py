"""The entry points of MLIR's tools, which stay in mlir/bin because they seek their libraries beside it."""

import os
import signal
import sys
from collections.abc import Callable


def __getattr__(name: str) -> Callable[[], None]:
    program = os.path.join(os.path.dirname(__file__), "bin", name.replace("_", "-"))
    if not os.path.isfile(program):
        raise AttributeError(f"{program} does not exist")

    def run() -> None:
        # Python ignores these, and the program would inherit that.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execv(program, [program, *sys.argv[1:]])

    return run
