"""TOSA to linalg, by a rule for each op that follows the specification.

Upstream's lowerings and folds of TOSA are not used: recipe/jit/upstream/tosa_*.mlir show what they get wrong. No pass
that folds may run before this stage, and that includes every dialect conversion.
"""

from collections import ChainMap
from collections.abc import Hashable
from typing import Any

from mlir import ir

from ...core.editing import users, walk
from ...core.steps import Lowering
from ...errors import CompileError, explain
from . import (
    contractions,
    control,
    elementwise,
    literals,
    movement,
    quantized,
    reductions,
    sampling,
    signs,
    transposed,
    windows,
)
from .sites import RULES, Site, lower_block

_WITH_RULES = (contractions, control, elementwise, movement, quantized, reductions, sampling, transposed, windows)
"""Importing a module adds its rules to the table."""

_PARTS = ("tosa.const_shape", "tosa.variable", "tosa.yield")
"""These go with the ops that use them."""


def to_linalg(lowering: Lowering) -> None:
    lowering.refuse([op for op in lowering.find("tosa.") if op.name not in RULES and op.name not in _PARTS])
    lowering.rewrite("TOSA to linalg", lower, lowering.origin)
    if lowering.find("tosa.apply_scale"):
        lowering.passes("Scale vectors", "func.func(tosa-to-arith{include-apply-rescale})")
    lowering.refuse(lowering.find("tosa."))
    if lowering.find(literals.RETYPE):
        lowering.rewrite("Drop the signs of integers", signs.drop)


def lower(module: ir.Module, origin: str) -> None:
    known = ChainMap[Hashable, Any]()
    for op in walk(module.operation, "tosa.variable"):
        if op.name == "tosa.variable":
            control.declare(Site(op, origin, known), module)
    lower_block(module.body, origin, known)
    for op in walk(module.operation, "tosa.const_shape"):
        if not users(op.result):
            op.erase()
    try:
        module.operation.verify()
    except ir.MLIRError as error:
        raise CompileError(explain(error, origin)) from None
