"""What compiling and running raise, and how MLIR's diagnostics are worded for it."""

import re

from mlir import ir


class CompileError(Exception):
    """The source cannot be read or lowered."""


class ExecutionError(RuntimeError):
    """A `cf.assert` failed, or a launch on a GPU."""


def place(location: ir.Location, origin: str) -> str:
    """`file:line:column`, with `origin` for the nameless file that the parser was given."""
    text = str(location)
    found = re.search(r'"((?:[^"\\]|\\.)*)":(\d+:\d+)', text)
    if not found:
        return origin if text == "loc(unknown)" else f"{origin}: {text}"
    name = ir.StringAttr(ir.Attribute.parse(f'"{found[1]}"', location.context)).value
    return f"{origin if name == '-' else name}:{found[2]}"


def explain(error: ir.MLIRError, origin: str) -> str:
    lines = []
    for diagnostic in error.error_diagnostics:
        lines.append(f"{place(diagnostic.location, origin)}: {diagnostic.message}")
        # A note may print a whole function, with its weights.
        lines += ["  " + note.message[:200].partition("\n")[0] for note in diagnostic.notes]
    return "\n".join(lines) or f"{origin}: {error.message}"
