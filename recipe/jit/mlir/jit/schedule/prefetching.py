"""Fetch the next panel of weights from memory, a little at each step through this one."""

import math

from mlir import ir

from ..core.editing import body, children, splice, walk
from .kernels import Kernel

_COLD_BYTES = 1 << 18  # smaller weights are soon fetched, if they are not in the cache
_MOST_ROWS = 1024  # with more, the wait for a panel is too small a share of the work on it


def add(function: ir.Operation, kernel: Kernel) -> None:
    if None in kernel.sizes:
        return
    sizes = [size or 0 for size in kernel.sizes]
    row_loops, width = range(kernel.batches, kernel.panel), sizes[-1]
    rows, depth = (math.prod(sizes[loop] for loop in loops) for loops in (row_loops, kernel.sums))
    if rows > _MOST_ROWS or sizes[kernel.panel] * depth * width * int(kernel.element[1:]) // 8 < _COLD_BYTES:
        return

    def flat(loops: range | list[int]) -> str:
        return " + ".join(f"d{loop} * {math.prod(sizes[n] for n in loops if n > loop)}" for loop in loops)

    right = body(function).arguments[1]
    for read in walk(function, "vector.transfer_read"):
        if read.operands[0] != right:
            continue
        # A sum of one term has no loop, so its reads may have been moved apart.
        step = children(ir.InsertionPoint(read).block)
        others = [op for op in step if op.name == read.name and op.operands[0] != right]
        if len(others) != 1 or ir.ShapedType((left := others[0]).operands[0].type).rank != len(kernel.view):
            continue
        height = math.prod(ir.ShapedType(left.result.type).shape)
        loops = dict(zip(kernel.view, list(left.operands)[1:], strict=False))
        loops |= dict(zip(kernel.outer, list(read.operands)[1:], strict=False))
        names = ", ".join(f"d{loop}" for loop in loops)
        # Each tile of rows fetches its share of the panel.
        share = f"({flat(row_loops)}) * {depth * width // rows} + ({flat(kernel.sums)}) * {-(-height * width // rows)}"
        start = ", ".join(f"%d{loop}" for loop in kernel.outer)
        buffer = str(right.type).replace("tensor", "memref")
        text = f"""%buffer = bufferization.to_buffer %right read_only : {right.type} to {buffer}
          %zero = arith.constant 0 : index
          %ahead = affine.apply affine_map<({names}) -> ({share} + {depth * width})>({names.replace("d", "%d")})
          memref.prefetch %buffer[{start}{", %zero" * len(kernel.sums)}, %ahead], read, locality<2>, data : {buffer}"""
        values = {f"d{loop}": value for loop, value in loops.items()}
        splice(step[-1], text, right=right, **values)
