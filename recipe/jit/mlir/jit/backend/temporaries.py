"""Find the buffers that can lie in the program's workspace (see runtime/workspace.mlir).

Upstream lowers every allocation to the same call of malloc. So a call of a marker goes before each op that is meant,
and state.py gives the runtime's function for the call that follows a marker.
"""

from mlir import ir

from ..core.editing import ancestors, call, children, definitions, link, symbol, users, walk
from ..importers.limits import size_of

MARKER = "jit.temporary"
REPLACEMENTS = {"malloc": "jit.borrow", "free": "jit.repay"}
TRIM = "jit.trim"

_SMALL = 4096  # bytes below which malloc is as good
_ALIGNMENT = 64


def mark(module: ir.Module, once: str) -> None:
    """No pass that moves or drops allocations may follow. The function `once` has no next call to keep memory for."""
    if any(map(_may_hold_a_buffer, children(module.body))):
        return
    for function in definitions(module, "func.func"):
        for op in walk(function, "memref.alloc") if symbol(function) != once else ():
            if op.name == "memref.alloc" and _is_worthwhile(op) and (end := _end(op)) is not None:
                given = ir.IntegerAttr(op.attributes["alignment"]).value if "alignment" in op.attributes else 0
                alignment = max(given, _ALIGNMENT)
                op.attributes["alignment"] = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), alignment)
                call(op, MARKER, [])
                call(end, MARKER, [])
    link(module, f"func.func private @{MARKER}()")


def _may_hold_a_buffer(op: ir.Operation) -> bool:
    """Through such a global, a later call could reach a buffer that a failed call did not get to free."""
    if op.name == "memref.global":
        element = ir.MemRefType(ir.TypeAttr(op.attributes["type"]).value).element_type
        return isinstance(element, ir.MemRefType | ir.UnrankedMemRefType)
    return op.name == "llvm.mlir.global" and "constant" not in op.attributes


def _is_worthwhile(op: ir.Operation) -> bool:
    """A vector may need more alignment than upstream would then give it."""
    type = ir.MemRefType(op.result.type)
    plain = type.memory_space is None and not isinstance(type.element_type, ir.VectorType)
    return plain and (not type.has_static_shape or size_of(type) >= _SMALL)


def _end(op: ir.Operation) -> ir.Operation | None:
    """The op that is sure to free the buffer. The ops of a task are yet to be moved apart."""
    ends = [user for user in users(op.result) if user.name == "memref.dealloc"]
    if len(ends) != 1 or "async.execute" in ancestors(op):
        return None
    return ends[0] if ir.InsertionPoint(ends[0]).block == ir.InsertionPoint(op).block else None
