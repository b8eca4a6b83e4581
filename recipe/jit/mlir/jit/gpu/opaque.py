"""Keep a Vulkan driver from simplifying x * 0, x + 0, x - x and x / x, which Vulkan 1.0 has no way to forbid.

Each is wrong for an infinity, a NaN or -0. The driver cannot tell that a number which it reads from a buffer is 0.
"""

import math

from mlir import ir

from ..core.editing import body, children, producer, walk
from ..core.terms import Term, before, constant, emit, integer
from .status import PROBE


def hide_identities(module: ir.Module) -> None:
    """The kernels have been flattened."""
    for kernel in walk(module.operation, "gpu.func"):
        with before(children(body(kernel))[0]):
            (probe,) = emit("memref.load", [Term(body(kernel).arguments[0]), constant(1)], integer(32))
        for op in walk(kernel, "arith.addf", "arith.subf", "arith.mulf", "arith.divf"):
            if isinstance(op.result.type, ir.FloatType):
                with before(op):
                    _hide(op, probe)


def _hide(op: ir.Operation, probe: Term) -> None:
    def zero() -> Term:
        return (probe - PROBE).cast("sitofp", op.result.type)

    twice = op.name != "arith.mulf" and _size(op.operands[0]) == _size(op.operands[1])
    for position, value in enumerate(op.operands):
        source = producer(value)
        name = "" if source is None else source.name
        literal = source.attributes["value"] if source is not None and name == "arith.constant" else None
        if isinstance(literal, ir.FloatAttr) and literal.value == 0:
            op.operands[position] = (zero() if math.copysign(1, literal.value) > 0 else -zero()).value
        # A product with a mask would become a choice of 0.
        elif (twice and position) or (op.name == "arith.mulf" and name in ("arith.uitofp", "arith.select")):
            op.operands[position] = (Term(value) + -zero()).value


def _size(value: ir.Value) -> ir.Value:
    """The value before any change of sign."""
    source = producer(value)
    return _size(source.operands[0]) if source is not None and source.name in ("arith.negf", "math.absf") else value
