"""Share large ops and parallel loops among threads: OpenMP's if it is installed, or else the async runtime's."""

import math
from pathlib import Path

from mlir import ir
from mlir.distribution import runtime_libs

from ..backend.entries import PREPARE
from ..backend.wrappers import OPENMP, SHARED, THREADS
from ..core.editing import ancestors, body, call, children, definitions, insert, link, outlined, splice, symbol, walk
from ..core.steps import Lowering
from ..core.structured import outputs, reductions, structure

_WORK = 1 << 14  # elements that pay for waking a thread


def has_openmp() -> bool:
    return any(Path(path).name.startswith("libomp") for path in runtime_libs())


def _loop_to_split(op: ir.Operation, count: int) -> int | None:
    nest = structure(op)
    if nest is None or ancestors(op) or walk(op, "func.call", "memref.store"):
        return None
    if any(index is None or -1 in index for indices in nest.indices for index in indices):
        return None
    sizes = [nest.size(loop) for loop in range(nest.count)]
    if None not in sizes and math.prod(size or 0 for size in sizes) < _WORK:
        return None
    written = range(len(op.operands) - len(outputs(op)), len(op.operands))
    loops = [n for n in range(nest.count) if n not in reductions(op) and all(n in nest.loops(out) for out in written)]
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


def _bounds(loop: ir.Operation) -> tuple[str, dict[str, ir.Value]]:
    """Text that defines `%turns`, and `%count{n}` for each axis. Also the values that it names."""
    rank = len(body(loop).arguments)
    names = [f"{role}{axis}" for role in ("low", "high", "step") for axis in range(rank)]
    lines = [
        "%zero = arith.constant 0 : index",
        "%one = arith.constant 1 : index",
        "%product0 = arith.constant 1 : index",
    ]
    for axis in range(rank):
        product = "turns" if axis == rank - 1 else f"product{axis + 1}"
        lines += [
            f"%end{axis} = arith.maxsi %high{axis}, %low{axis} : index",
            f"%span{axis} = arith.subi %end{axis}, %low{axis} : index",
            f"%count{axis} = arith.ceildivui %span{axis}, %step{axis} : index",
            f"%{product} = arith.muli %product{axis}, %count{axis} : index",
        ]
    return "\n".join(lines), dict(zip(names, loop.operands, strict=True))


def _restrict(loop: ir.Operation, first: ir.Value, last: ir.Value) -> None:
    """Runs only the turns from `first` to `last`, in row-major order. The last axis stays a loop that can vectorise."""
    (text, values), inner = _bounds(loop), len(body(loop).arguments) - 1
    digits, indices = [f"%rest{inner} = arith.addi %row, %zero : index"], []
    for axis in reversed(range(inner)):
        digits += [
            f"%turn{axis} = arith.remui %rest{axis + 1}, %count{axis} : index",
            f"%rest{axis} = arith.divui %rest{axis + 1}, %count{axis} : index",
        ]
    for axis in range(inner + 1):
        indices += [
            f"%offset{axis} = arith.muli %turn{axis}, %step{axis} : index",
            f"%index{axis} = arith.addi %low{axis}, %offset{axis} : index",
        ]
    text += f"""
      %width = arith.maxui %count{inner}, %one : index
      %top = arith.divui %first, %width : index
      %bottom = arith.ceildivui %last, %width : index
      scf.for %row = %top to %bottom step %one {{
        {" ".join(digits)}
        %passed = arith.muli %row, %width : index
        %from = arith.subi %first, %passed : index
        %to = arith.subi %last, %passed : index
        %left = arith.maxsi %from, %zero : index
        %right = arith.minsi %to, %width : index
        scf.for %turn{inner} = %left to %right step %one {{ {" ".join(indices)} }}
      }}"""
    splice(loop, text, first=first, last=last, **values)
    block = ir.InsertionPoint(loop).block
    rows = children(block)[-3]
    *made, end = children(body(walk(rows, "scf.for")[1]))
    for argument, index in zip(body(loop).arguments, made[1::2], strict=True):
        argument.replace_all_uses_with(index.result)
    for op in children(body(loop))[:-1]:
        # A thread's turns can share one piece of its stack.
        op.move_before(rows if op.name == "memref.alloca" and not len(op.operands) else end)
    loop.erase()


def _share(module: ir.Module, loop: ir.Operation, name: str, count: int, openmp: bool) -> None:
    """Moves the loop to a function of a range of its turns. backend/wrappers.py gives each thread a range."""
    scratch, values = outlined(loop, name)
    function, index = children(scratch.body)[0], ir.IndexType.get()
    first, last = (body(function).add_argument(index, loop.location) for _ in range(2))
    function.attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get(body(function).arguments.types, []))
    function.attributes[THREADS] = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), count)
    function.attributes[OPENMP] = ir.BoolAttr.get(openmp)
    function.attributes["passthrough"] = ir.ArrayAttr.get([ir.StringAttr.get("noinline")])
    _restrict(children(body(function))[-2], first, last)
    link(module, scratch)
    text, bounds = _bounds(loop)
    zero = insert(loop, "arith.constant", [], index, value=ir.IntegerAttr.get(index, 0)).result
    call(loop, name, [*values, zero, *splice(loop, text, **bounds)])
    loop.erase()


def _outline(module: ir.Module, count: int, openmp: bool) -> None:
    functions = definitions(module, "func.func")
    loops = [loop for function in functions for loop in walk(function, "scf.parallel") if not len(loop.results)]
    for number, loop in enumerate([loop for loop in loops if "scf.parallel" not in ancestors(loop)]):
        _share(module, loop, f"{SHARED}{number}", count, openmp)


def start(lowering: Lowering, count: int) -> None:
    lowering.passes("Name the parallel loops", "scf-forall-to-parallel")
    openmp = has_openmp()
    lowering.rewrite("Run them on OpenMP's threads" if openmp else "Run them as tasks", _outline, count, openmp)
    lowering.passes("Simplify", "canonicalize")
