"""Let a failure in an async task reach the caller.

A task can end in error only from its own top level, and not from a loop or a call. So each op that may fail moves to
a function, which wrappers.py makes return early, and the task then asks whether it did. A loop may always fail, by
being interrupted.
"""

from mlir import ir

from ..core.editing import body, call, children, insert, link, outlined, replace, walk
from ..upstream import task_loops

PART = "jit.part"
"""How the name of such a function starts."""

HEALTHY = "jit.ask_health"

_FAILING = ("cf.assert", "func.call", "llvm.call", "memref.alloc", "scf.for", "scf.while", "scf.parallel")


def _parts(op: ir.Operation) -> list[ir.Operation]:
    """Upstream flattens a loop that has async ops, which brings its ops to the top level."""
    found = []
    for inner in (inner for region in op.regions for block in region for inner in children(block)):
        if not walk(inner, "async."):
            found += [inner] if walk(inner, *_FAILING) else []
        elif inner.name != "async.execute":
            found += _parts(inner)
    # What is on the stack must stay in the task's own frame.
    return [inner for inner in found if inner.name != "memref.alloca"]


def _ask(before: ir.Operation) -> None:
    healthy = call(before, HEALTHY, [], ir.IntegerType.get_signless(1)).result
    insert(before, "cf.assert", [healthy], msg=ir.StringAttr.get(""))


def guard(module: ir.Module) -> None:
    tasks = walk(module.operation, "async.execute", "async.func")
    parts = [op for task in tasks for op in _parts(task)]
    for number, op in enumerate(parts):
        scratch, values = outlined(op, f"{PART}{number}")
        link(module, scratch)
        results = list(call(op, f"{PART}{number}", values, *op.results.types).results)
        _ask(op)
        replace(op, results)
    # The loops that are left have async ops, and maybe no part.
    for task in tasks:
        for loop in walk(task, "scf.for", "scf.while"):
            if loop.name in ("scf.for", "scf.while"):
                _ask(children(body(loop))[0])
    if tasks:
        link(module, f"func.func private @{HEALTHY}() -> i1")
        task_loops.to_while(module)
