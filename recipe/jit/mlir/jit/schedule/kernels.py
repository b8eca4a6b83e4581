"""A contraction on packed operands as one `linalg.generic`, in a function of its own."""

from dataclasses import dataclass

from mlir import ir

from .. import targets
from ..core.editing import body, call, callee, children, definitions, replace, symbol, walk
from ..core.signature import Extents, extents
from ..core.structured import shaped, traits

PREFIX = "jit.contract"


def lanes(element: str) -> int:
    return targets.host_family().bits // int(element[1:])


def panel_width(element: str, columns: int | None) -> int:
    return lanes(element) * (1 if columns is not None and columns <= lanes(element) else 2)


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
    alike: tuple[int, ...] = ()
    """The batches for which the right operand has no axis."""

    @property
    def outer(self) -> list[int]:
        """The loops along the right operand's axes, up to its panel."""
        return [loop for loop in range(self.batches) if loop not in self.alike] + [self.panel]

    @property
    def panel(self) -> int:
        return self.batches + self.rows

    @property
    def sums(self) -> list[int]:
        return list(range(self.panel + 1, len(self.sizes) - 1))

    @property
    def slides(self) -> bool:
        return any(len(index) != 1 or index[0][1] != 1 for index in self.indices)

    @property
    def view(self) -> list[int]:
        """The axes of the left operand as the kernel sees it, one for each loop."""
        loops = [loop for index in self.indices for loop, _ in index]
        return sorted(set(loops)) if self.slides else loops

    @property
    def result(self) -> str:
        """Its panels are joined, so that no reshape stands between it and the ops that use it."""
        panels, width = self.sizes[self.panel], self.sizes[-1]
        return shaped("tensor", [*self.sizes[: self.panel], panels and width and panels * width], self.element)

    @property
    def order(self) -> list[int]:
        """A matrix is taken in blocks of rows. An image is small enough to be read whole for each panel."""
        outer = list(range(self.panel + 1))
        if self.rows > 1:
            outer.insert(self.batches, outer.pop())
        return [*outer, *self.sums, len(self.sizes) - 1]


def _view(kernel: Kernel) -> tuple[str, str]:
    """The ops that define `%view` of the left operand, and its type. Strides that overlap make the windows."""
    if not kernel.slides:
        return f"%view = tensor.cast %left : {kernel.left} to {kernel.left}", kernel.left
    shape = extents(ir.ShapedType(ir.Type.parse(kernel.left)))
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
    loops = kernel.view
    sizes = [kernel.sizes[loop] for loop in loops]
    strided = shaped("memref", sizes, f"{kernel.element}, strided<[{', '.join('?' * len(loops))}]>")
    view = shaped("tensor", sizes, kernel.element)
    lines += [
        f"%windows = memref.reinterpret_cast %buffer to offset: [0], "
        f"sizes: [{', '.join(str(kernel.sizes[loop] or f'%n{loop}') for loop in loops)}], "
        f"strides: [{', '.join(f'%step{loop}' for loop in loops)}] : {buffer} to {strided}",
        f"%view = bufferization.to_tensor %windows restrict : {strided} to {view}",
    ]
    return "\n".join(lines), view


def _parameters(kernel: Kernel) -> str:
    sizes = "".join(f", %n{loop}: index" for loop, size in enumerate(kernel.sizes) if size is None)
    return f"(%left: {kernel.left}, %right: {kernel.right}, %empty: {kernel.result}{sizes}) -> {kernel.result}"


def declaration(kernel: Kernel, name: str) -> str:
    """Stands for the kernel while other passes run."""
    return f"func.func private @{name}{_parameters(kernel)}\n"


def definition(kernel: Kernel, name: str) -> str:
    element, lane = kernel.element, len(kernel.sizes) - 1
    axes = [*range(kernel.panel + 1), lane]
    result = shaped("tensor", [kernel.sizes[loop] for loop in axes], element)
    groups = [[axis] for axis in range(kernel.panel)] + [[kernel.panel, kernel.panel + 1]]
    shape = ", ".join(str(kernel.sizes[loop] or f"%n{loop}") for loop in axes)
    view, view_type = _view(kernel)
    right = [*kernel.outer, *kernel.sums, lane]
    kind, zero = ("i", "0") if element == "i32" else ("f", "0.0")
    factor, widen, stored = f"%b: {element}", "", str(ir.ShapedType(ir.Type.parse(kernel.right)).element_type)
    if stored != element:
        factor, widen = f"%half: {stored}", f"%b = arith.extf %half : {stored} to {element}"
    return f"""
    func.func private @{name}{_parameters(kernel)} attributes {{passthrough = ["noinline"]}} {{
      {view}
      %panels = tensor.expand_shape %empty {groups} output_shape [{shape}] : {kernel.result} into {result}
      %zero = arith.constant {zero} : {element}
      %zeros = linalg.fill ins(%zero : {element}) outs(%panels : {result}) -> {result}
      %result = linalg.generic {traits(kernel.order, kernel.sums, kernel.view, right, axes)}
          ins(%view, %right : {view_type}, {kernel.right}) outs(%zeros : {result}) {{
      ^bb0(%a: {element}, {factor}, %c: {element}):
        {widen}
        %product = arith.mul{kind} %a, %b : {element}
        %sum = arith.add{kind} %c, %product : {element}
        linalg.yield %sum : {element}
      }} -> {result}
      %joined = tensor.collapse_shape %result {groups} : {result} into {kernel.result}
      return %joined : {kernel.result}
    }}"""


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
