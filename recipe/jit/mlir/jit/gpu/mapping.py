"""Turn each linalg op on the host into a gpu.launch, with a thread for each element that it writes."""

from mlir import ir
from mlir._mlir_libs import _mlirDialectsLinalg

from ..core import versions
from ..core.editing import ancestors, body, children, clone, insert, walk
from ..core.structured import Structure, reductions, structure
from .building import arith, constant, enter, less

MODULE = "jit_linalg"
"""How the name of each gpu.module that is outlined from these launches starts."""

_PURE = ("arith.", "complex.", "index.", "linalg.", "math.", "scf.", "ub.", "affine.apply", "memref.dim", "memref.load")
_THREADS = 64
_ROW = 32768  # blocks; Vulkan promises only 65,535 along each axis


def launch_all(module: ir.Module) -> None:
    functions = [op for op in children(module.body) if op.name == "func.func"]
    # All are chosen first, since the ops in a body go with their owner.
    for op in [op for function in functions for op in walk(function, "linalg.") if _is_suited(op)]:
        if nest := structure(op):
            _launch(op, nest)


def _is_suited(op: ir.Operation) -> bool:
    if op.name == "linalg.fill" or not len(op.regions) or any(name.startswith("linalg.") for name in ancestors(op)):
        return False
    # An op that yields nothing works by side effects, whose order the host keeps.
    return len(children(body(op))[-1].operands) > 0 and all(inner.name.startswith(_PURE) for inner in walk(op)[1:])


def _size(op: ir.Operation, nest: Structure, loop: int) -> ir.Value:
    if (size := nest.size(loop)) is not None:
        return constant(op, size)
    operand, axis = nest.axes(loop)[0]
    return insert(op, "memref.dim", [op.operands[operand], constant(op, axis)], ir.IndexType.get()).result


def _launch(op: ir.Operation, nest: Structure) -> None:
    yielded = list(children(body(op))[-1].operands)
    outputs = range(len(op.operands) - len(yielded), len(op.operands))
    sizes = [_size(op, nest, loop) for loop in range(nest.count)]
    # Threads that differ in such a loop write different elements. Each runs the other loops in order.
    spread = [loop for loop in range(nest.count) if all(loop in nest.loops(output) for output in outputs)]
    if op.name == "linalg.generic":
        spread = [loop for loop in spread if loop not in reductions(op)]

    zero, one = constant(op, 0), constant(op, 1)
    count = arith(op, "muli", one, *(sizes[loop] for loop in spread))
    blocks = arith(op, "divui", arith(op, "addi", count, _THREADS - 1), _THREADS)
    rows = arith(op, "divui", arith(op, "addi", blocks, _ROW - 1), _ROW)
    end, ids = enter(
        op,
        "gpu.launch",
        [arith(op, "minui", blocks, _ROW), rows, one, constant(op, _THREADS), one, one],
        12,
        operandSegmentSizes=ir.DenseI32ArrayAttr.get([0, *[1] * 6, *[0] * 4]),
        **{versions.launch_module(): ir.FlatSymbolRefAttr.get(MODULE)},
    )
    block = arith(end, "addi", arith(end, "muli", ids[1], _ROW), ids[0])
    rest = arith(end, "addi", arith(end, "muli", block, _THREADS), ids[3])
    end, _ = enter(end, "scf.if", [less(end, rest, count)])
    at = {}
    for loop in reversed(spread):
        at[loop], rest = arith(end, "remui", rest, sizes[loop]), arith(end, "divui", rest, sizes[loop])
    for loop in sorted(set(range(nest.count)) - set(spread)):
        end, (at[loop],) = enter(end, "scf.for", [zero, sizes[loop], one], 1)
    _compute(op, end, [at[loop] for loop in range(nest.count)])
    op.erase()


def _compute(op: ir.Operation, end: ir.Operation, at: list[ir.Value]) -> None:
    """One point of the op's loops."""
    places = []
    for operand, attribute in zip(op.operands, ir.ArrayAttr(_mlirDialectsLinalg.get_indexing_maps(op)), strict=True):
        axes = (ir.AffineMap.get(len(at), 0, [result]) for result in ir.AffineMapAttr(attribute).value.results)
        applied = (insert(end, "affine.apply", at, ir.IndexType.get(), map=ir.AffineMapAttr.get(axis)) for axis in axes)
        places.append([operand, *(index.result for index in applied)])

    values = {}
    # Before MLIR 22, the body of linalg.map has no argument for its output.
    for argument, place in zip(body(op).arguments, places, strict=False):
        is_buffer = isinstance(place[0].type, ir.MemRefType)
        values[argument] = insert(end, "memref.load", place, argument.type).result if is_buffer else place[0]
    *inner, last = children(body(op))
    for step in inner:
        clone(step, end, values)
    for value, place in zip(last.operands, places[-len(last.operands) :], strict=True):
        insert(end, "memref.store", [values.get(value, value), *place])
    for index in walk(end.parent, "linalg.index"):
        index.result.replace_all_uses_with(at[index.attributes["dim"].value])
        index.erase()
