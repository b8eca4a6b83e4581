"""The transform script that tiles and vectorises the kernels."""

import math

from mlir import ir

from .. import targets
from ..core import versions
from ..core.editing import children, link, symbol
from ..core.steps import Lowering, apply
from . import prefetching
from .kernels import PREFIX, Kernel, definition, lanes

_BLOCK_BYTES = 1 << 20  # of the left operand, which is read once for each panel
_THREADED_WORK = 1 << 18  # multiplications that pay for waking a thread
_MANY_PANELS = 8  # enough tasks for the threads, even if an image is not split among them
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


_GENERIC = 'transform.structured.match ops{["linalg.generic"]} in'


def _tallest(kernel: Kernel) -> int:
    """The most rows whose sums stay in registers."""
    return min(8, (targets.host_family().registers - 4) // _vectors(kernel))


def _vectors(kernel: Kernel) -> int:
    return (kernel.sizes[-1] or 0) // lanes(kernel.element)


def _cost(kernel: Kernel, rows: int, height: int, each: int = 1) -> int:
    """Of one step of the sums, when `rows` groups of `each` rows are taken `height` at a time."""
    tiles = [height] * (rows // height) + [rows % height] * bool(rows % height)
    return sum(1 + max(tile * each * _vectors(kernel), _BUSY + 1) for tile in tiles)


def _heights(kernel: Kernel, rows: int | None) -> list[int]:
    """The rows of a tile. If their number is dynamic, then also those of the tiles for the rows that are left."""
    most = _tallest(kernel)
    if rows is None:
        return [most, 1]  # a second peeling leaves sizes dynamic, which the vectoriser refuses
    height = min(range(min(most, rows), 0, -1), key=lambda height: _cost(kernel, rows, height))
    return [height]


def _stack(kernel: Kernel) -> int:
    """A narrow image has a few pixels left in each line. Gives how many lines' worth make a tile, if that pays."""
    lines, width = kernel.sizes[kernel.panel - 2 : kernel.panel] if kernel.rows > 1 else (None, None)
    most = _tallest(kernel)
    if not (lines and width and width > most and width % most) or (kernel.sizes[kernel.panel] or 0) < _MANY_PANELS:
        return 0
    stack = min(lines, most // (width % most))
    stacked = lines * _cost(kernel, width - width % most, most) + _cost(kernel, lines, stack, width % most)
    return stack * (stacked < 0.97 * lines * _cost(kernel, width, _heights(kernel, width)[0]))


class _Script:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.lines = kernel, [f"%whole = {_GENERIC} %kernel : (!op) -> !op"]

    def tiles(self, sizes: dict[int, int]) -> list[int]:
        return [sizes.get(loop, 0) for loop in self.kernel.order]

    def tasks(self, sizes: dict[int, int]) -> str:
        """The loop that threads may share. Like `cut`, gives the handle of the op inside."""
        self.lines += [
            '%fill = transform.structured.match ops{["linalg.fill"]} in %kernel : (!op) -> !op',
            f"%task, %tasks = transform.structured.tile_using_forall %whole tile_sizes {self.tiles(sizes)}",
            "  : (!op) -> (!op, !op)",
            "transform.structured.fuse_into_containing_op %fill into %tasks : (!op, !op) -> (!op, !op)",
        ]
        return "%task"

    def cut(self, op: str, loop: int, size: int) -> str:
        n, sizes = len(self.lines), f"{versions.fuse_keyword()}{self.tiles({loop: size})}"
        self.lines.append(f"%tile{n}, %loop{n} = transform.structured.fuse {op} {sizes}")
        self.lines.append("  : (!op) -> (!op, !op)")
        return f"%tile{n}"

    def peel(self, op: str, loop: int, size: int) -> tuple[str, str]:
        """Gives the op on whole tiles, and the op on what is left."""
        outer, n = self.cut(op, loop, size).replace("tile", "loop"), len(self.lines)
        self.lines += [
            f'%for{n} = transform.cast {outer} : !op to !transform.op<"scf.for">',
            f'%first{n}, %last{n} = transform.loop.peel %for{n} : (!transform.op<"scf.for">) -> (!op, !op)',
            f"%full{n} = {_GENERIC} %first{n} : (!op) -> !op",
            f"%rest{n} = {_GENERIC} %last{n} : (!op) -> !op",
        ]
        return f"%full{n}", f"%rest{n}"

    def cover(self, op: str, loop: int, size: int | None, heights: list[int]) -> None:
        for height in heights:
            if height == 1 or (size is not None and size % height == 0):
                self.cut(op, loop, height)
                return
            _, op = self.peel(op, loop, height)

    def sums(self) -> None:
        loops = self.kernel.sums
        self.lines += [
            f"%tiles = {_GENERIC} %kernel : (!op) -> !op",
            f"transform.structured.tile_using_for %tiles tile_sizes {self.tiles(dict.fromkeys(loops, 1))}",
            f"  : (!op) -> (!op{', !op' * len(loops)})",
        ]


def _script(kernel: Kernel, name: str) -> str:
    script, sizes, row, tallest = _Script(kernel), kernel.sizes, kernel.panel - 1, _tallest(kernel)
    task, rows = {loop: 1 for loop in range(kernel.panel + 1) if loop != row}, sizes[row]
    if stack := _stack(kernel):
        del task[row - 1]
        full, rest = script.peel(script.tasks(task), row, tallest)
        script.cut(full, row - 1, 1)
        script.cover(rest, row - 1, sizes[row - 1], [stack])
    else:
        depth = math.prod(sizes[loop] or 1024 for loop in kernel.sums) * int(kernel.element[1:]) // 8
        block = tallest * max(8, _BLOCK_BYTES // depth // tallest)
        if kernel.rows == 1 and (rows is None or rows > block):
            task[row], rows = block, None
        script.cover(script.tasks(task), row, rows, _heights(kernel, rows))
    script.sums()
    if None not in sizes and math.prod(size or 0 for size in sizes) < _THREADED_WORK:
        script.lines.append('transform.annotate %kernel "jit.serial" : !op')
    body = "".join(f"\n      {line}" for line in script.lines)
    return f"""
    %{name} = transform.structured.match attributes {{sym_name = "{name}"}} in %root : (!op) -> !op
    transform.sequence %{name} : !op failures(propagate) {{
    ^bb0(%kernel: !op):{body}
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
