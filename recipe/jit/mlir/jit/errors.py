"""What compiling and running raise, and how MLIR's diagnostics are worded for it."""

from mlir import ir


class CompileError(Exception):
    """The source cannot be read or lowered."""


class ExecutionError(RuntimeError):
    """A check or a `cf.assert` failed, or a launch on a GPU."""


def place(location: ir.Location, origin: str) -> str:
    """`file:line:column`, with `origin` for the nameless file that the parser was given."""
    # Inlining and fusion make a location hold thousands of others, so it is searched instead of printed.
    pending, seen, label = [location], set(), None
    while pending:
        if (part := pending.pop()).attr in seen:
            continue
        seen.add(part.attr)
        if part.is_a_file():
            name = _file_name(part)
            return f"{origin if name == '-' else name}:{part.start_line}:{part.start_col}"
        if part.is_a_name():
            label = part if label is None else label
            pending.append(part.child_loc)
        elif part.is_a_callsite():
            pending += [part.caller, part.callee]
        elif part.is_a_fused():
            pending += reversed(part.locations)
    return origin if label is None else f"{origin}: {str(label)[:200]}"


def _file_name(location: ir.Location) -> str:
    """`Location.filename` aborts on a name that is not UTF-8."""
    text = str(location)
    quoted = ir.Attribute.parse(text[text.index('"') : text.rindex('"') + 1], location.context)
    return bytes(ir.StringAttr(quoted).value_bytes).decode(errors="replace")


def explain(error: ir.MLIRError, origin: str) -> str:
    lines = []
    for diagnostic in error.error_diagnostics:
        # A message may print a whole function, with its weights.
        lines.append(f"{place(diagnostic.location, origin)}: {diagnostic.message[:2000]}")
        lines += ["  " + note.message[:200].partition("\n")[0] for note in diagnostic.notes]
    return "\n".join(lines) or f"{origin}: {error.message}"
