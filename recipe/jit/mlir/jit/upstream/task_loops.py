"""`async-to-async-runtime` flattens a task's `scf.for` into arith ops that it has itself declared illegal."""

from mlir import ir
from mlir.passmanager import PassManager

from ..core.editing import definitions, walk


def to_while(module: ir.Module) -> None:
    """An `scf.while` flattens into branches alone."""
    for function in definitions(module, "func.func", "async.func"):
        loops = (loop for task in walk(function, "async.execute", "async.func") for loop in walk(task, "scf.for"))
        if any(walk(loop, "async.") for loop in loops):
            PassManager.parse(f"{function.name}(scf-for-to-while)").run(function)
