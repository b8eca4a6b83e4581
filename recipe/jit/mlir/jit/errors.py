"""What compiling and running raise, and how MLIR's diagnostics are worded for it."""

import re
from collections.abc import Iterator

from mlir import ir

_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')


class CompileError(Exception):
    """The source cannot be read or lowered."""


class ExecutionError(RuntimeError):
    """A check or a `cf.assert` failed, or a launch on a GPU."""


def parts(location: ir.Location) -> Iterator[ir.Location]:
    """Inlining and fusion make a location hold thousands of others, so it is searched instead of printed."""
    pending, seen = [location], set()
    while pending:
        if (part := pending.pop()).attr in seen:
            continue
        seen.add(part.attr)
        yield part
        if part.is_a_name():
            pending.append(part.child_loc)
        elif part.is_a_callsite():
            pending += [part.caller, part.callee]
        elif part.is_a_fused():
            pending += reversed(part.locations)


def place(location: ir.Location, origin: str) -> str:
    """`file:line:column`, with `origin` for the nameless file that the parser was given."""
    label = None
    for part in parts(location):
        if part.is_a_file():
            name = name_of(part)
            return f"{origin if name == '-' else name}:{part.start_line}:{part.start_col}"
        if part.is_a_name() and label is None:
            label = part
    return origin if label is None else f"{origin}: {str(label)[:200]}"


def name_of(location: ir.Location) -> str:
    """The name of a file or a layer. `Location.filename` and `name_str` abort on one that is not UTF-8."""
    quoted = ir.Attribute.parse(_QUOTED.findall(str(location))[0], location.context)
    return bytes(ir.StringAttr(quoted).value_bytes).decode(errors="replace")


def explain(error: ir.MLIRError, origin: str) -> str:
    lines = []
    for diagnostic in error.error_diagnostics:
        # A message may print a whole function, with its weights.
        lines.append(f"{place(diagnostic.location, origin)}: {diagnostic.message[:2000]}")
        lines += ["  " + note.message[:200].partition("\n")[0] for note in diagnostic.notes]
    return "\n".join(lines) or f"{origin}: {error.message}"
