"""Share large ops and parallel loops among threads: OpenMP's if it is installed, or else the async runtime's."""

import math
from pathlib import Path

from mlir import ir
from mlir.distribution import runtime_libs

from ..backend.entries import PREPARE
from ..core.editing import ancestors, callee, definitions, symbol, walk
from ..core.steps import Lowering
from ..core.structured import reductions, structure

_WORK = 1 << 14  # elements that pay for waking a thread


def has_openmp() -> bool:
    return any(Path(path).name.startswith("libomp") for path in runtime_libs())


def _loop_to_split(op: ir.Operation, count: int) -> int | None:
    nest = structure(op)
    if nest is None or ancestors(op) or walk(op, "cf.assert", "func.call", "memref.store"):
        return None
    if any(index is None or -1 in index for indices in nest.indices for index in indices):
        return None
    sizes = [nest.size(loop) for loop in range(nest.count)]
    if None not in sizes and math.prod(size or 0 for size in sizes) < _WORK:
        return None
    outputs = range(len(op.opview.inputs), len(op.operands))
    loops = [n for n in range(nest.count) if n not in reductions(op) and all(n in nest.loops(out) for out in outputs)]
    # The outermost loop that divides about evenly. A dynamic one may be a batch of one, so it comes last.
    even = [loop for loop in loops if (size := sizes[loop]) and (size % count == 0 or size > 3 * count)]
    dynamic = [loop for loop in loops if sizes[loop] is None]
    return next(iter([loop for loop in even if loop < nest.count - 1] + dynamic + even), None)


def split(lowering: Lowering, count: int) -> None:
    loops = set()
    for function in definitions(lowering.module, "func.func"):
        for op in walk(function, "linalg.generic") if symbol(function) != PREPARE else ():
            if (loop := _loop_to_split(op, count)) is not None:
                op.attributes["jit.split"] = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), loop)
                loops.add(loop)
    script = (
        f"%ops{loop} = transform.structured.match attributes {{jit.split = {loop}}} in %root : (!op) -> !op\n"
        f"transform.structured.tile_using_forall %ops{loop} num_threads {[0] * loop + [count]} : (!op) -> (!op, !op)"
        for loop in sorted(loops)
    )
    lowering.transform("Split large ops among threads", "\n".join(script))


def _is_plain(loop: ir.Operation) -> bool:
    """Whether both runtimes can run it: it reduces nothing, cannot fail, and waits for no other threads."""
    inner = walk(loop, "cf.assert", "memref.alloc", "scf.parallel", "func.call")[1:]
    return not len(loop.results) and all(callee(op).startswith("jit.nest") for op in inner)


def start(lowering: Lowering, count: int) -> None:
    lowering.passes("Name the parallel loops", "scf-forall-to-parallel")
    for function in definitions(lowering.module, "func.func"):
        if "jit.serial" in function.attributes or not all(map(_is_plain, walk(function, "scf.parallel"))):
            lowering.run("func.func(convert-scf-to-cf)", function)
    if has_openmp():
        lowering.passes("Run them on OpenMP's threads", f"convert-scf-to-openmp{{num-threads={count}}}, canonicalize")
    else:
        options = f"async-dispatch=false num-workers={count} min-task-size=1"
        lowering.passes("Run them as tasks", f"async-parallel-for{{{options}}}, canonicalize")
