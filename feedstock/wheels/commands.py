"""The entry points of MLIR's tools, which stay in mlir/bin because they seek their libraries beside it."""

import os
import signal
import sys
from collections.abc import Callable

_PREFIX = os.path.dirname(__file__)
# How the tools that read .td files are told of another folder to search.
_INCLUDE_OPTIONS = {
    **dict.fromkeys(("llvm-tblgen", "mlir-pdll", "mlir-tblgen", "tblgen-to-irdl"), "-I"),
    "mlir-pdll-lsp-server": "--pdll-extra-dir=",
    "tblgen-lsp-server": "--tablegen-extra-dir=",
}


def __getattr__(function: str) -> Callable[[], None]:
    """run_mlir_opt runs mlir-opt."""
    name = function.removeprefix("run_").replace("_", "-")
    program = os.path.join(_PREFIX, "bin", name)
    if not os.path.isfile(program):
        raise AttributeError(f"{program} does not exist")

    def run() -> None:
        arguments = sys.argv[1:]
        if option := _INCLUDE_OPTIONS.get(name):
            # After the user's folders, which are searched first.
            arguments.insert([*arguments, "--"].index("--"), option + os.path.join(_PREFIX, "include"))
        # Python ignores these, and the program would inherit that.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execv(program, [program, *arguments])

    return run
