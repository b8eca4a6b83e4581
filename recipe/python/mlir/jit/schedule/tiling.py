"""The transform script that tiles and vectorises the kernels."""

import math

from mlir import ir

from ..editing import children, link, symbol
from ..steps import Lowering, apply
from . import host, prefetching
from .kernels import PREFIX, Kernel, definition, lanes

_BLOCK_BYTES = 1 << 20  # of the left operand, which is read once for each panel
_THREADED_WORK = 1 << 18  # multiplications that pay for waking a thread
_BUSY = 8  # independent sums that hide the latency of two FMA units

_VECTORISE = """
    %tiled = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %functions = transform.apply_registered_pass "canonicalize" to %tiled : (!op) -> !op
    %vectors = transform.structured.vectorize_children_and_apply_patterns %functions : (!op) -> !op
    transform.apply_patterns to %vectors {
      transform.apply_patterns.tensor.fold_tensor_subset_ops_into_vector_transfers
      transform.apply_patterns.canonicalization
    } : !op
    transform.apply_patterns to %vectors {
      transform.apply_patterns.vector.lower_contraction lowering_strategy = parallelarith
    } : !op"""

_HOIST = "builtin.module(cse, loop-invariant-code-motion, loop-invariant-subset-hoisting, canonicalize, cse)"


def _heights(kernel: Kernel, rows: int | None) -> list[int]:
    """The rows of a tile of sums that stays in registers, then those of the tiles for the rows that are left."""
    vectors = (kernel.sizes[-1] or 0) // lanes(kernel.element)
    most = min(8, (host.registers().count - 4) // vectors)
    if rows is None:
        return [most, most // 2, 1]

    def cost(height: int) -> tuple[int, int]:
        tiles = [height] * (rows // height) + [rows % height] * bool(rows % height)
        return sum(1 + max(tile * vectors, _BUSY + 1) for tile in tiles), -height

    height = min(range(1, min(most, rows) + 1), key=cost)
    return [height, rows % height] if rows % height else [height]


def _script(kernel: Kernel, name: str) -> str:
    def tiles(sizes: dict[int, int]) -> list[int]:
        return [sizes.get(loop, 0) for loop in kernel.order]

    row, sizes = kernel.panel - 1, kernel.sizes
    depth = math.prod(sizes[loop] or 1024 for loop in kernel.sums) * int(kernel.element[1:]) // 8
    tallest, rows = _heights(kernel, None)[0], sizes[row]
    block = tallest * max(8, _BLOCK_BYTES // depth // tallest)
    task = {loop: 1 for loop in range(kernel.panel + 1) if loop != row}
    if kernel.rows == 1 and (rows is None or rows > block):
        task[row], rows = block, None

    generic = 'transform.structured.match ops{["linalg.generic"]} in'
    script = f"""
      %fill = transform.structured.match ops{{["linalg.fill"]}} in %kernel : (!op) -> !op
      %whole = {generic} %kernel : (!op) -> !op
      %rows0, %tasks = transform.structured.tile_using_forall %whole tile_sizes {tiles(task)} : (!op) -> (!op, !op)
      transform.structured.fuse_into_containing_op %fill into %tasks : (!op, !op) -> (!op, !op)"""
    heights = _heights(kernel, rows)
    for n, height in enumerate(heights):
        if rows is None or n == 0:
            script += f"""
      %tile{n}, %loop{n} = transform.structured.fuse %rows{n} {tiles({row: height})} : (!op) -> (!op, !op)"""
        if n + 1 < len(heights):
            script += f"""
      %for{n} = transform.cast %loop{n} : !op to !transform.op<"scf.for">
      %full{n}, %rest{n} = transform.loop.peel %for{n} : (!transform.op<"scf.for">) -> (!op, !op)
      %rows{n + 1} = {generic} %rest{n} : (!op) -> !op"""
    if None not in sizes and math.prod(size or 0 for size in sizes) < _THREADED_WORK:
        script += """
      transform.annotate %kernel "jit.serial" : !op"""
    return f"""
    %{name} = transform.structured.match attributes {{sym_name = "{name}"}} in %root : (!op) -> !op
    transform.sequence %{name} : !op failures(propagate) {{
    ^bb0(%kernel: !op):{script}
      %tiles = {generic} %kernel : (!op) -> !op
      transform.structured.tile_using_for %tiles tile_sizes {tiles(dict.fromkeys(kernel.sums, 1))}
        : (!op) -> (!op{", !op" * len(kernel.sums)})
    }}"""


def build(lowering: Lowering, kernels: dict[Kernel, str]) -> None:
    """The kernels are scheduled in a module of their own, where the patterns can touch nothing else."""
    module = ir.Module.parse("".join(definition(*pair) for pair in kernels.items()))
    lowering.run("builtin.module(canonicalize)", module.operation)
    script = apply(module, "".join(_script(*pair) for pair in kernels.items()) + _VECTORISE, lowering.origin)
    lowering.run(_HOIST, module.operation)
    for function, kernel in zip(children(module.body), kernels, strict=True):
        prefetching.add(function, kernel)
    for op in children(lowering.module.body):
        if op.name == "func.func" and symbol(op).startswith(PREFIX):
            op.erase()
    link(lowering.module, module)
    lowering.record("Tile and vectorise the kernels", f"{script}\n{_HOIST}")
