"""Assert, in a kernel, what its accesses, divisions and loops take for granted."""

from functools import reduce

from mlir import ir

from ..core.editing import producer, walk
from ..core.terms import Term, before, constant, emit, known, lanes
from ..errors import place
from ..frontend.checks import rules
from ..frontend.checks.checker import Checker

PROVED = "jit.proved"
"""An attribute of an op that needs no check."""

ACCESSES = {"memref.load": 0, "memref.store": 1, "memref.atomic_rmw": 1, "memref.generic_atomic_rmw": 0}
"""Which operand is the memref. The indices follow it."""

DIVISIONS = ("arith.divsi", "arith.divui", "arith.remsi", "arith.remui")


def add(module: ir.Module, origin: str) -> None:
    for op in walk(module.operation, *ACCESSES, *DIVISIONS, "scf.for"):
        if PROVED in op.attributes or _has_unknown_size(op):
            continue
        operands = [Term(value) for value in op.operands]
        with before(op):
            if op.name in ACCESSES:
                needs = _access(*operands[ACCESSES[op.name] :])
            elif op.name in DIVISIONS:
                needs = _division(*operands, may_overflow=op.name == "arith.divsi")
            else:
                needs = [(operands[2] > 0, "a step is not positive")] if op.name == "scf.for" else []
            for condition, fault in needs:
                emit("cf.assert", [condition], msg=ir.StringAttr.get(f"{fault} in {_describe(op, origin)}"))


def add_to_views(module: ir.Module, origin: str) -> None:
    """The host's rules for vectors and views, which only CUDA can use to reach memory."""
    for function in walk(module.operation, "gpu.func", "func.func"):
        for op in walk(function, "vector.", "memref."):
            if op.name in rules.RULES.keys() - rules.KERNEL_RULES.keys() and not _has_unknown_size(op):
                check = Checker(function, lambda op: _describe(op, origin))
                check.op, check.in_kernel = op, False  # an index is as wide as the host's
                rules.RULES[op.name](check, op)


def _describe(op: ir.Operation, origin: str) -> str:
    return f"'{op.name}' at {place(op.location, origin)}"


def _has_unknown_size(op: ir.Operation) -> bool:
    """Only the launch knows the size of dynamic shared memory."""
    return any(
        source is not None and source.name == "gpu.dynamic_shared_memory" for source in map(producer, op.operands)
    )


def _access(memref: Term, *indices: Term) -> list[tuple[Term, str]]:
    if not indices:
        return []
    inside = [
        index.compare("ult", emit("memref.dim", [memref, constant(axis)], index.type)[0])
        for axis, index in enumerate(indices)
    ]
    return [(reduce(lambda a, b: a & b, inside), "an index is out of range")]


def _division(dividend: Term, divisor: Term, *, may_overflow: bool) -> list[tuple[Term, str]]:
    if known(divisor.value) not in (None, 0, -1):
        return []
    pairs = list(zip(lanes(dividend), lanes(divisor), strict=True))
    needs = [(~b.equals(0), "division by zero") for _, b in pairs]
    if may_overflow:
        needs += [(~(a.equals(1 << a.width - 1) & b.equals(-1)), "a quotient overflows") for a, b in pairs]
    return needs
