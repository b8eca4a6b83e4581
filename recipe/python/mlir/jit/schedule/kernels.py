"""A contraction on packed operands as one `linalg.generic`, and the transform script that tiles and vectorises it."""

import math
from dataclasses import dataclass

from mlir import ir

from ..editing import body, call, callee, children, definitions, link, replace, symbol, walk
from ..signature import Extents, extents
from ..steps import Lowering, apply
from ..structured import shaped, traits
from . import host

PREFIX = "jit.contract"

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


def _lanes(element: str) -> int:
    return host.registers().bits // int(element[1:])


def panel_width(element: str, columns: int | None) -> int:
    lanes = _lanes(element)
    return lanes if columns is not None and columns <= lanes else 2 * lanes


@dataclass(frozen=True)
class Kernel:
    """Its loops are: the batches, the rows, the panel, the sums, and the lane within a panel."""

    element: str
    sizes: Extents
    batches: int
    rows: int
    left: str
    indices: tuple[tuple[tuple[int, int], ...], ...]
    """For each axis of the left operand, the loops and their factors."""
    right: str

    @property
    def panel(self) -> int:
        return self.batches + self.rows

    @property
    def sums(self) -> list[int]:
        return list(range(self.panel + 1, len(self.sizes) - 1))

    @property
    def result(self) -> str:
        return shaped("tensor", [*self.sizes[: self.panel + 1], self.sizes[-1]], self.element)

    @property
    def order(self) -> list[int]:
        """A matrix is taken in blocks of rows. An image is small enough to be read whole for each panel."""
        outer = list(range(self.panel + 1))
        if self.rows > 1:
            outer.insert(self.batches, outer.pop())
        return [*outer, *self.sums, len(self.sizes) - 1]


def _left(kernel: Kernel) -> tuple[str, str, list[int]]:
    """The ops that define `%view`, its type and its loops. Overlapping strides give each window loop an axis."""
    if all(len(index) == 1 and index[0][1] == 1 for index in kernel.indices):
        return (
            f"%view = tensor.cast %left : {kernel.left} to {kernel.left}",
            kernel.left,
            [i[0][0] for i in kernel.indices],
        )
    shape = extents(ir.Type.parse(kernel.left))
    buffer, count = shaped("memref", shape, kernel.element), len(shape)
    lines = [
        f"%buffer = bufferization.to_buffer %left read_only : {kernel.left} to {buffer}",
        f"%base, %offset, %sizes:{count}, %strides:{count} = memref.extract_strided_metadata %buffer"
        f" : {buffer} -> memref<{kernel.element}>{', index' * (1 + 2 * count)}",
    ]
    terms: dict[int, list[str]] = {}
    for axis, index in enumerate(kernel.indices):
        for loop, factor in index:
            terms.setdefault(loop, []).append(f"s{axis} * {factor}")
    symbols, strides = (", ".join(f"{name}{axis}" for axis in range(count)) for name in ("s", "%strides#"))
    for loop, parts in terms.items():
        lines.append(f"%step{loop} = affine.apply affine_map<()[{symbols}] -> ({' + '.join(parts)})>()[{strides}]")
    loops = sorted(terms)
    sizes = [kernel.sizes[loop] for loop in loops]
    strided = shaped("memref", sizes, f"{kernel.element}, strided<[{', '.join('?' * len(loops))}]>")
    view = shaped("tensor", sizes, kernel.element)
    lines += [
        f"%windows = memref.reinterpret_cast %buffer to offset: [0], "
        f"sizes: [{', '.join(str(kernel.sizes[loop] or f'%n{loop}') for loop in loops)}], "
        f"strides: [{', '.join(f'%step{loop}' for loop in loops)}] : {buffer} to {strided}",
        f"%view = bufferization.to_tensor %windows restrict : {strided} to {view}",
    ]
    return "\n".join(lines), view, loops


def _parameters(kernel: Kernel) -> str:
    sizes = "".join(f", %n{loop}: index" for loop, size in enumerate(kernel.sizes) if size is None)
    return f"(%left: {kernel.left}, %right: {kernel.right}, %empty: {kernel.result}{sizes}) -> {kernel.result}"


def declaration(kernel: Kernel, name: str) -> str:
    """Stands for the kernel while other passes run."""
    return f"func.func private @{name}{_parameters(kernel)}\n"


def _function(kernel: Kernel, name: str) -> str:
    element, result, lane = kernel.element, kernel.result, len(kernel.sizes) - 1
    view, view_type, view_loops = _left(kernel)
    right = [*range(kernel.batches), kernel.panel, *kernel.sums, lane]
    kind, zero = ("i", "0") if element == "i32" else ("f", "0.0")
    return f"""
    func.func private @{name}{_parameters(kernel)} attributes {{passthrough = ["noinline"]}} {{
      {view}
      %zero = arith.constant {zero} : {element}
      %zeros = linalg.fill ins(%zero : {element}) outs(%empty : {result}) -> {result}
      %result = linalg.generic {traits(kernel.order, kernel.sums, view_loops, right, [*range(kernel.panel + 1), lane])}
          ins(%view, %right : {view_type}, {kernel.right}) outs(%zeros : {result}) {{
      ^bb0(%a: {element}, %b: {element}, %c: {element}):
        %product = arith.mul{kind} %a, %b : {element}
        %sum = arith.add{kind} %c, %product : {element}
        linalg.yield %sum : {element}
      }} -> {result}
      return %result : {result}
    }}"""


def _heights(kernel: Kernel, rows: int | None) -> list[int]:
    """The rows of a tile of sums that stays in registers, then those of the tiles for the rows that are left."""
    vectors = (kernel.sizes[-1] or 0) // _lanes(kernel.element)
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
    module = ir.Module.parse("".join(_function(*pair) for pair in kernels.items()))
    lowering.run("builtin.module(canonicalize)", module.operation)
    script = apply(module, "".join(_script(*pair) for pair in kernels.items()) + _VECTORISE, lowering.origin)
    lowering.run(_HOIST, module.operation)
    for op in children(lowering.module.body):
        if op.name == "func.func" and symbol(op).startswith(PREFIX):
            op.erase()
    link(lowering.module, module)
    lowering.record("Tile and vectorise the kernels", f"{script}\n{_HOIST}")


def drop_results(module: ir.Module) -> None:
    """After bufferization a kernel returns its argument. The deallocation pass would copy it."""
    for function in definitions(module, "func.func"):
        if symbol(function).startswith(PREFIX):
            block = body(function)
            children(block)[-1].erase()
            ir.Operation.create("func.return", ip=ir.InsertionPoint(block))
            function.attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get(block.arguments.types, []))
    for op in walk(module.operation, "func.call"):
        if callee(op).startswith(PREFIX):
            call(op, callee(op), list(op.operands))
            replace(op, [op.operands[2]])
