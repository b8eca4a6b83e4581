"""Find the sums of products, and restate each as a call of a kernel whose innermost loop is one vector wide.

In `result[.., m, n] += left[.., m, k] * right[.., k, n]` the loop n is cut into panels, and `right` is copied so that
a panel is contiguous. `left` may be read through sliding windows, which makes a convolution one more such sum.
"""

from dataclasses import dataclass

from mlir import ir

from ..editing import body, call, children, insert, link, producer, replace, splice, walk
from ..structured import Structure, plain, reductions, shaped, structure, traits
from .kernels import PREFIX, Kernel, declaration, panel_width

_ELEMENTS = ("f32", "f64", "i32")


@dataclass
class _Contraction:
    nest: Structure
    left: int
    right: int
    reduced: list[int]
    batch: list[int]
    rows: list[int]
    column: int


def _multiplies_and_adds(op: ir.Operation) -> bool:
    block = body(op)
    ops, arguments = children(block), list(block.arguments)
    return (
        [inner.name[:-1] for inner in ops[:-1]] == ["arith.mul", "arith.add"]
        and len(arguments) == 3 == len(ops[-1].operands) + 2
        and str(arguments[2].type) in _ELEMENTS
        and set(ops[0].operands) == set(arguments[:2])
        and set(ops[1].operands) == {ops[0].result, arguments[2]}
        and ops[2].operands[0] == ops[1].result
        and all(isinstance(value.type, ir.RankedTensorType | ir.MemRefType) for value in op.operands)
    )


def _recognise(op: ir.Operation) -> _Contraction | None:
    nest, reduced = structure(op), reductions(op)
    if not (nest and reduced and _multiplies_and_adds(op)) or any(0 in shape for shape in nest.shapes):
        return None
    output = [loop for loop in nest.loops(2) if loop is not None]
    if sorted(output + reduced) != list(range(nest.count)) or len(output) != len(nest.shapes[2]):
        return None
    found = []
    for left, right in ((0, 1), (1, 0)):
        packed = [loop for loop in nest.loops(right) if loop is not None]
        if len(set(packed)) != len(nest.shapes[right]) or not all(
            index and -1 not in index for index in nest.indices[left]
        ):
            continue
        read = {loop for index in nest.indices[left] for loop in index or ()}
        columns = [loop for loop in output if loop in packed and loop not in read and nest.size(loop) != 1]
        rows = [loop for loop in output if loop not in packed]
        if columns and rows and set(reduced) <= read & set(packed):
            batch = [loop for loop in output if loop in packed and loop != columns[-1]]
            found.append(_Contraction(nest, left, right, reduced, batch, rows, columns[-1]))
    return max(found, key=lambda contraction: output.index(contraction.column), default=None)


class _Writer:
    """Writes ops on tensors before a contraction."""

    def __init__(self, op: ir.Operation) -> None:
        self.op, self.element = op, str(op.operands[2].type.element_type)

    def size(self, value: ir.Value, axis: int) -> ir.Value:
        return splice(self.op, f"%n = arith.constant {axis} : index\n tensor.dim %x, %n : {value.type}", x=value)[0]

    def sizes(self, value: ir.Value, axes: list[int]) -> list[ir.Value]:
        return [self.size(value, axis) for axis in axes if value.type.is_dynamic_dim(axis)]

    def empty(self, shape: list[int | None], sizes: list[ir.Value]) -> ir.Value:
        return insert(self.op, "tensor.empty", sizes, ir.Type.parse(shaped("tensor", shape, self.element))).result

    def transpose(self, value: ir.Value, axes: list[int]) -> ir.Value:
        if axes == sorted(axes):
            return value
        shape = [None if value.type.is_dynamic_dim(axis) else value.type.shape[axis] for axis in axes]
        target = self.empty(shape, self.sizes(value, axes))
        text = f"""linalg.generic {traits(axes, [], sorted(axes), axes)} ins(%x : {value.type}) outs(%y : {target.type}) {{
          ^bb0(%a: {self.element}, %b: {self.element}): linalg.yield %a : {self.element} }} -> {target.type}"""
        return splice(self.op, text, x=value, y=target)[0]

    def panels(self, value: ir.Value, axis: int, width: int) -> ir.Value:
        """Cuts an axis in two, the second of size `width`, after padding it with zeros."""
        shape = [size if size >= 0 else None for size in value.type.shape]
        size, before, after = shape[axis], shape[:axis], shape[axis + 1 :]
        count = None if size is None else -(-size // width)
        padded = shaped("tensor", [*before, count and count * width, *after], self.element)
        axes = range(len(shape))
        sizes = {f"s{n}": self.size(value, n) for n in axes}
        lines = [f"%count = affine.apply affine_map<()[n] -> (n ceildiv {width})>()[%s{axis}]"]
        if size is None or size % width:
            rest = "%rest" if size is None else str(-size % width)
            lines.append(f"""%zero = arith.constant {"0" if self.element == "i32" else "0.0"} : {self.element}
              %rest = affine.apply affine_map<()[n] -> ((n ceildiv {width}) * {width} - n)>()[%s{axis}]
              %padded = tensor.pad %x low{[0] * len(shape)} high[{", ".join(rest if n == axis else "0" for n in axes)}] {{
                ^bb0({", ".join(f"%i{n}: index" for n in axes)}): tensor.yield %zero : {self.element}
              }} : {value.type} to {padded}""")
        groups = [[n] if n < axis else [n, n + 1] if n == axis else [n + 1] for n in axes]
        parts = [f"{count or '%count'}, {width}" if n == axis else str(shape[n] or f"%s{n}") for n in axes]
        result = shaped("tensor", [*before, count, width, *after], self.element)
        source = "%padded" if len(lines) > 1 else "%x"
        lines.append(
            f"tensor.expand_shape {source} {groups} output_shape [{', '.join(parts)}] : {padded} into {result}"
        )
        return splice(self.op, "\n".join(lines), x=value, **sizes)[0]

    def finish(self, product: ir.Value, loops: list[int], found: _Contraction) -> ir.Value:
        """Joins the panels, drops their padding, and adds the result to the op's initial value."""
        start, rank = self.op.operands[2], len(loops)
        output = [loop for loop in found.nest.loops(2) if loop is not None]
        shape = [found.nest.size(loop) for loop in loops]
        count, width = product.type.shape[-2:]
        joined = shaped("tensor", [*shape[:-1], count * width if count > 0 else None], self.element)
        exact = shaped("tensor", shape, self.element)
        sizes = {f"s{loop}": self.size(start, output.index(loop)) for loop in loops}
        extent = ", ".join(str(size or f"%s{loop}") for loop, size in zip(loops, shape, strict=True))
        groups = [[n] for n in range(rank - 1)] + [[rank - 1, rank]]
        whole = splice(
            self.op,
            f"""%joined = tensor.collapse_shape %x {groups} : {product.type} into {joined}
            tensor.extract_slice %joined{[0] * rank} [{extent}] {[1] * rank} : {joined} to {exact}""",
            x=product,
            **sizes,
        )[0]
        target = self.empty(list(found.nest.shapes[2]), self.sizes(start, list(range(rank))))
        add = "arith.addi" if self.element == "i32" else "arith.addf"
        text = f"""linalg.generic {traits(output, [], loops, output, output)}
            ins(%x, %y : {whole.type}, {start.type}) outs(%z : {start.type}) {{
          ^bb0(%a: {self.element}, %b: {self.element}, %c: {self.element}):
            %sum = {add} %a, %b : {self.element}
            linalg.yield {"%a" if _is_zero(start) else "%sum"} : {self.element} }} -> {start.type}"""
        return splice(self.op, text, x=whole, y=start, z=target)[0]


def _is_zero(value: ir.Value) -> bool:
    op = producer(value)
    if op is None:
        return False
    if op.name == "arith.constant":
        constant = op.attributes["value"]
        if isinstance(constant, ir.DenseElementsAttr) and constant.is_splat:
            constant = constant.get_splat_value()
        return isinstance(constant, ir.FloatAttr | ir.IntegerAttr) and constant.value == 0
    if op.name != "linalg.generic" or len(op.results) != 1 or len(children(body(op))) != 1:
        return False
    nest, yielded, arguments = structure(op), children(body(op))[0].operands[0], list(body(op).arguments)
    covers = nest is not None and nest.loops(-1) == list(range(nest.count))
    return covers and _is_zero(op.operands[arguments.index(yielded)] if yielded in arguments else yielded)


def _restate(op: ir.Operation, found: _Contraction, kernels: dict[Kernel, str]) -> None:
    nest, writer = found.nest, _Writer(op)
    width = panel_width(writer.element, nest.size(found.column))

    # Under a window, the channels go last, so that the innermost sum runs through adjacent elements.
    indices = [index or {} for index in nest.indices[found.left]]
    axes = list(range(len(indices)))
    if any(len(index) > 1 for index in indices):
        axes.sort(key=lambda axis: plain(indices[axis]) in found.reduced)
    left = writer.transpose(op.operands[found.left], axes)
    indices = [indices[axis] for axis in axes]
    reduced = list(dict.fromkeys(loop for index in indices for loop in index if loop in found.reduced))

    lane, loops = nest.count, nest.loops(found.right)
    cut = loops.index(found.column)
    loops.insert(cut + 1, lane)
    right = writer.panels(op.operands[found.right], cut, width)
    right = writer.transpose(right, [loops.index(loop) for loop in (*found.batch, found.column, *reduced, lane)])

    # The loops get new numbers, so that equal layers share a kernel.
    order = [*found.batch, *found.rows, found.column, *reduced]
    extents = [nest.size(loop) for loop in order]
    columns = nest.size(found.column)
    extents[order.index(found.column)] = columns and -(-columns // width)
    kernel = Kernel(
        element=writer.element,
        sizes=(*extents, width),
        batches=len(found.batch),
        rows=len(found.rows),
        left=str(left.type),
        indices=tuple(tuple((order.index(loop), factor) for loop, factor in index.items()) for index in indices),
        right=str(right.type),
    )
    dynamic = [
        writer.size(right, len(found.batch)) if loop == found.column else writer.size(op.operands[operand], axis)
        for loop, size in zip(order, extents, strict=True)
        for operand, axis in nest.axes(loop)[:1]
        if size is None
    ]
    name = kernels.setdefault(kernel, f"{PREFIX}{len(kernels)}")
    shape = [*extents[: kernel.panel + 1], width]
    empty = writer.empty(shape, dynamic[: shape.count(None)])
    product = call(op, name, [left, right, empty, *dynamic], empty.type).result
    replace(op, [writer.finish(product, [*found.batch, *found.rows, found.column], found)])


def _on_tensors(module: ir.Module, op: ir.Operation, name: str) -> ir.Operation:
    """Moves an op on memrefs to a function of its own, where the memrefs can be taken for tensors."""
    buffers = [value.type for value in op.operands]
    tensors = [ir.RankedTensorType.get(type.shape, type.element_type) for type in buffers]
    views = [
        f"%t{n} = bufferization.to_tensor %m{n} restrict {'writable' * (n == 2)} : {buffers[n]} to {tensors[n]}"
        for n in range(3)
    ]
    parameters = ", ".join(f"%m{n}: {type}" for n, type in enumerate(buffers))
    link(
        module,
        f"""func.func private @{name}({parameters}) {{ {" ".join(views)}
          bufferization.materialize_in_destination %t2 in writable %m2 : ({tensors[2]}, {buffers[2]}) -> ()
          return }}""",
    )
    *casts, store, _ = children(body(children(module.body)[-1]))
    attributes = {named.name: named.attr for named in op.attributes}
    where = ir.InsertionPoint(store)
    new = ir.Operation.create(op.name, tensors[2:], [view.result for view in casts], attributes, regions=1, ip=where)
    body(op).append_to(new.regions[0])
    store.operands[0] = new.result
    call(op, name, list(op.operands))
    op.erase()
    return new.operation


def restate(module: ir.Module, kernels: dict[Kernel, str]) -> None:
    """Adds to `kernels` the functions that are now called."""
    for number, op in enumerate(walk(module.operation, "linalg.generic")):
        if found := _recognise(op):
            if len(op.results):
                _restate(op, found, kernels)
            elif all(isinstance(value.type, ir.MemRefType) and not value.type.memory_space for value in op.operands):
                _restate(_on_tensors(module, op, f"jit.update{number}"), found, kernels)
    link(module, "".join(declaration(*pair) for pair in kernels.items()))
