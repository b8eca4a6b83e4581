"""From the source's dialects to linalg, with everything that could go wrong at run time checked."""

from ..core.editing import symbol
from ..core.signature import public_functions
from ..core.steps import Lowering
from . import arithmetic, preparing, sizes, tosa


def to_linalg(lowering: Lowering) -> list[str]:
    """Leaves linalg on tensors or memrefs, with its sizes checked. Gives the symbols of the public functions."""
    preparing.drop_scripts(lowering.module)
    preparing.mark_closed(lowering.module)
    preparing.rename_functions(lowering.module)
    symbols = [symbol(function) for function in public_functions(lowering.module)]
    lowering.rewrite("Keep tensor arguments from being written", preparing.protect_arguments)
    # Nothing may be canonicalized before the checks are in: it takes for granted that sizes agree.
    lowering.passes("Inline", "inline{default-pipeline=}, symbol-dce, lower-affine")
    if lowering.find("tosa."):
        tosa.to_linalg(lowering)
    arithmetic.to_structured(lowering)
    preparing.rename_globals(lowering.module)
    if lowering.find("ml_program.global_load"):
        lowering.rewrite("Copy the values of variables", preparing.copy_variables)
    lowering.rewrite("Check dynamic sizes", sizes.check, lowering.origin)
    lowering.passes("Simplify", "resolve-ranked-shaped-type-result-dims, canonicalize, cse, canonicalize")
    lowering.refuse(lowering.find("tosa."))
    sizes.blame(lowering.module)
    return symbols
