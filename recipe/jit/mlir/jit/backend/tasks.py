"""Let a failure in an async task reach the caller.

A task can end in error only from its own top level, and not from a loop or a call. So each op that may fail moves to
a function, which state.py makes return early, and the task then asks whether it did.
"""

from mlir import ir

from ..core.editing import call, children, insert, link, outlined, replace, walk

PART = "jit.part"
"""How the name of such a function starts."""

HEALTHY = "jit.ask_health"


def _parts(op: ir.Operation) -> list[ir.Operation]:
    """Upstream flattens a loop that has async ops, which brings its ops to the top level."""
    found = []
    for inner in (inner for region in op.regions for block in region for inner in children(block)):
        if not walk(inner, "async."):
            found += [inner] if walk(inner, "cf.assert", "func.call", "memref.alloc") else []
        elif inner.name != "async.execute":
            found += _parts(inner)
    # What is on the stack must stay in the task's own frame.
    return [inner for inner in found if inner.name != "memref.alloca"]


def guard(module: ir.Module) -> None:
    parts = [op for task in walk(module.operation, "async.execute", "async.func") for op in _parts(task)]
    for number, op in enumerate(parts):
        scratch, values = outlined(op, f"{PART}{number}")
        link(module, scratch)
        results = call(op, f"{PART}{number}", values, *op.results.types).results
        healthy = call(op, HEALTHY, [], ir.IntegerType.get_signless(1)).results
        insert(op, "cf.assert", healthy, msg=ir.StringAttr.get(""))
        replace(op, results)
    if parts:
        link(module, f"func.func private @{HEALTHY}() -> i1")
