"""Parse a user's module. MLIR 21 reports an op that the chip of its #nvvm.target lacks, and then accepts the module.

The bindings drop such an error or, in the assertions build, abort.
"""

from mlir import ir


def parse(source: str | bytes, context: ir.Context) -> ir.Module:
    """Raises MLIRError if there was any error. `context` must be our own, as MLIR 21 cannot tell us its setting."""
    errors: list[ir.DiagnosticInfo] = []
    unreadable: list[RuntimeError] = []

    def note(diagnostic: ir.Diagnostic) -> bool:
        if diagnostic.severity != ir.DiagnosticSeverity.ERROR:
            return False
        try:
            errors.append(ir.DiagnosticInfo(diagnostic))
        except RuntimeError as error:  # The message is not UTF-8. A handler's exception would only be printed.
            unreadable.append(error)
        return True

    context.emit_error_diagnostics = True
    try:
        with context.attach_diagnostic_handler(note):
            module = ir.Module.parse(source, context)
    except ir.MLIRError as error:
        raise (unreadable[0] if unreadable else ir.MLIRError(error.message, errors)) from None
    finally:
        context.emit_error_diagnostics = False
    if errors:
        raise ir.MLIRError("Unable to parse module assembly", errors)
    return module
