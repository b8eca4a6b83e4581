"""Arithmetic on tensors as linalg ops that have loops, and arithmetic on floats that rounds no more than it must."""

from collections.abc import Callable

from mlir import ir

from ..core.steps import Lowering
from ..upstream import complex_ops, dynamic_folds, float_casts, masked_extremes, math_ops, packs
from .precision import halves, softmax, sums


def _rewrite(lowering: Lowering, title: str, function: Callable[[ir.Module], bool]) -> None:
    """Most of these find nothing to do, and then leave no step."""
    if function(lowering.module):
        lowering.record(title, f"{function.__module__}.{function.__name__}")


def to_structured(lowering: Lowering) -> None:
    """No pass that folds may come before this, and every conversion folds."""
    _rewrite(lowering, "Spell out complex arithmetic", complex_ops.spell_out)
    _rewrite(lowering, "Keep atan2 from the origin", math_ops.avoid_origin)
    dynamic_folds.to_linalg(lowering)
    if lowering.find("linalg.pack", "linalg.unpack"):
        packs.decompose(lowering)
    _rewrite(lowering, "Decompose softmax", softmax.decompose)
    _rewrite(lowering, "Accumulate halves in f32", sums.of_halves)
    _rewrite(lowering, "Reduce vectors of halves in f32", halves.sum_vectors)
    _rewrite(lowering, "Fill the masked lanes of maxima and minima", masked_extremes.unmask)
    _rewrite(lowering, "Spell out math ops that have no lowering", math_ops.spell_out)
    _rewrite(lowering, "Compute with halves in f32", halves.promote)
    _rewrite(lowering, "Spell out casts of floats", float_casts.spell_out)


def widen_long_sums(lowering: Lowering) -> None:
    """For the CPU, where f64 is always to be had, and one thread adds all the terms."""
    _rewrite(lowering, "Accumulate long sums in f64", sums.of_many_terms)
