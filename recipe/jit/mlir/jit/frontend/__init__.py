"""From the source's dialects to linalg, with everything that could go wrong at run time checked."""

from ..core.editing import symbol
from ..core.signature import public_functions
from ..core.steps import Lowering
from ..upstream import folds, index_ops, selects, variables
from . import arithmetic, checks, preparing, restating, snapshots, tosa
from .checks import lifting, ordering, poison


def to_linalg(lowering: Lowering, parallel: bool = False) -> list[str]:
    """Leaves linalg on tensors or memrefs, checked. Gives the symbols of the public functions.

    `parallel` says that the source's parallel loops will run on several threads.
    """
    preparing.drop_scripts(lowering.module)
    preparing.mark_closed(lowering.module)
    preparing.rename_functions(lowering.module)
    symbols = [symbol(function) for function in public_functions(lowering.module)]
    lowering.rewrite("Keep tensor arguments from being written", preparing.protect_arguments)
    preparing.limit_inlining(lowering.module)
    # Nothing may be canonicalized before the checks are in: it takes for granted that sizes agree.
    lowering.passes("Inline", "inline{default-pipeline=}, symbol-dce")
    names = checks.names(lowering.module)
    if lowering.find("tosa."):
        tosa.to_linalg(lowering)
    if lowering.find(*checks.COMPOUNDS):
        lowering.rewrite("Check the sizes of compound ops", checks.add_to_compounds, lowering.origin)
    if restating.restate(lowering.module):
        lowering.record("Restate ops that have no lowering", f"{restating.__name__}.restate")
    selects.branch(lowering.module)
    arithmetic.to_structured(lowering)
    preparing.rename_globals(lowering.module)
    if lowering.find("ml_program.global_load"):
        lowering.rewrite("Copy the values of variables", preparing.copy_variables)
    if lowering.find("ml_program.global_store"):
        lowering.rewrite("Copy the values that variables are given", variables.copy_stored)
    lowering.rewrite("Check indices, sizes and divisors", checks.add, lowering.origin, names, lowering.family.bits)
    lowering.passes("Lower affine ops", "lower-affine")
    secure(lowering, parallel)
    lowering.rewrite("Restate what upstream would fold wrongly", folds.prepare)
    lowering.passes("Compute sizes from those of the operands", "resolve-ranked-shaped-type-result-dims")
    ordering.advance(lowering.module)
    lowering.passes("Simplify", "canonicalize, cse, canonicalize")
    lowering.refuse(lowering.find("tosa."))
    return symbols


def generalize(lowering: Lowering) -> None:
    """Leaves generic ops, which may be fused and moved."""
    lowering.passes("Spell out named ops", "linalg-generalize-named-ops")
    snapshots.take(lowering.module)


def secure(lowering: Lowering, parallel: bool) -> None:
    """Follows the checks, so that no later pass defeats them and they hinder none."""
    index_ops.round_with_arith(lowering.module)
    index_ops.keep_truncations(lowering.module)
    poison.define(lowering.module)
    lowering.rewrite("Run the checks of data before their ops", lifting.lift, parallel)
