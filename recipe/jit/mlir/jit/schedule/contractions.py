"""Find the sums of products, and restate each as a call of a kernel whose innermost loop is one vector wide.

In `result[.., m, n] += left[.., m, k] * right[.., k, n]` the loop n is cut into panels, and `right` is copied so that
a panel is contiguous. `left` may be read through sliding windows, which makes a convolution one more such sum.
"""

from dataclasses import dataclass

from mlir import ir

from ..core.editing import attributes_of, body, call, children, link, replace, walk
from ..core.structured import Structure, plain, reductions, structure
from . import views
from .kernels import PREFIX, Kernel, declaration, panel_width
from .packing import Size, Writer
from .views import Constants

_ELEMENTS = ("f32", "f64", "i32")


@dataclass
class _Contraction:
    nest: Structure
    left: int
    right: int
    """The positions of the operands. The rest are loops."""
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
    """Either operand may be the packed one. The choice whose column lies innermost in the output wins."""
    nest, reduced = structure(op), reductions(op)
    if not (nest and reduced and _multiplies_and_adds(op)) or any(0 in shape for shape in nest.shapes):
        return None
    output = [loop for loop in nest.loops(2) if loop is not None]
    if sorted(output + reduced) != list(range(nest.count)) or len(output) != len(nest.shapes[2]):
        return None
    found = []
    for left, right in ((0, 1), (1, 0)):
        packed = [loop for loop in nest.loops(right) if loop is not None]
        sums_of_loops = all(index and -1 not in index for index in nest.indices[left])
        if len(set(packed)) != len(nest.shapes[right]) or not sums_of_loops:
            continue
        read = {loop for index in nest.indices[left] for loop in index or ()}
        columns = [loop for loop in output if loop in packed and loop not in read and nest.size(loop) != 1]
        rows = [loop for loop in output if loop not in packed]
        if columns and rows and set(reduced) <= read & set(packed):
            batch = [loop for loop in output if loop in packed and loop != columns[-1]]
            found.append(_Contraction(nest, left, right, reduced, batch, rows, columns[-1]))
    return max(found, key=lambda contraction: output.index(contraction.column), default=None)


def _pack(writer: Writer, value: ir.Value, loops: list[int], order: list[int], column: int, width: int) -> ir.Value:
    """`loops` run along the axes of `value`. Those of the result are in `order`, with the lane last."""
    cut, lane = loops.index(column), -1
    loops = [*loops[: cut + 1], lane, *loops[cut + 1 :]]
    return writer.panels(value, cut, width, [loops.index(loop) for loop in (*order, lane)])


def _pack_right(
    writer: Writer, found: _Contraction, order: list[int], width: int, known: Constants
) -> tuple[ir.Value, list[int]]:
    """Also gives the batches that all have the same constant, which is then packed for only one."""
    op, loops = writer.op, [loop for loop in found.nest.loops(found.right) if loop is not None]
    value, sizes = op.operands[found.right], dict(zip(loops, found.nest.shapes[found.right], strict=True))
    view = known.view(value)
    axes = dict(zip(loops, view.axes, strict=True)) if view else {}
    alike = [loop for loop, axis in axes.items() if axis is None and sizes[loop] != 1]
    column = axes.get(found.column)
    static = all(found.nest.size(loop) for loop in loops if loop not in alike)
    if view is None or column is None or not static or not set(alike) <= set(found.batch):
        return _pack(writer, value, loops, order, found.column, width), []
    order = [loop for loop in order if loop not in alike]
    loops = sorted(order, key=lambda loop: -1 if (axis := axes[loop]) is None else axis)
    with views.after(view.root, op) as marker:
        early = Writer(marker, str(ir.ShapedType(view.root.type).element_type))
        shape = [1 if (axis := axes[loop]) is None else early.sizes(view.root)[axis] for loop in loops]
        packed = _pack(early, early.reshape(view.root, shape), loops, order, found.column, width)
    known.read_from(view.root, packed, [axes[loop] for loop in order], column, width)
    return packed, alike


def _restate(op: ir.Operation, found: _Contraction, kernels: dict[Kernel, str], known: Constants) -> None:
    nest, writer = found.nest, Writer(op, str(ir.ShapedType(op.operands[2].type).element_type))
    width = panel_width(writer.element, nest.size(found.column))

    # Under a window, the channels go last, so that the innermost sum runs through adjacent elements.
    indices = [index or {} for index in nest.indices[found.left]]
    axes = list(range(len(indices)))
    if any(len(index) > 1 for index in indices):
        axes.sort(key=lambda axis: plain(indices[axis]) in found.reduced)
    left = writer.transpose(op.operands[found.left], axes)
    indices = [indices[axis] for axis in axes]
    reduced = list(dict.fromkeys(loop for index in indices for loop in index if loop in found.reduced))

    right, alike = _pack_right(writer, found, [*found.batch, found.column, *reduced], width, known)

    # The loops get new numbers, so that equal layers share a kernel.
    order = [*found.batch, *found.rows, found.column, *reduced]
    sizes: list[Size] = []
    for loop in order:
        operand, axis = next(at for at in nest.axes(loop) if at[0] != found.right or loop not in alike)
        sizes.append(nest.size(loop) or writer.sizes(op.operands[operand])[axis])
    panel = order.index(found.column)
    sizes[panel] = writer.compute(f"n ceildiv {width}", sizes[panel])
    kernel = Kernel(
        element=writer.element,
        sizes=(*(size if isinstance(size, int) else None for size in sizes), width),
        batches=len(found.batch),
        rows=len(found.rows),
        left=str(left.type),
        indices=tuple(tuple((order.index(loop), factor) for loop, factor in index.items()) for index in indices),
        right=str(right.type),
        alike=tuple(sorted(map(order.index, alike))),
    )
    name = kernels.setdefault(kernel, f"{PREFIX}{len(kernels)}")
    empty = writer.empty([*sizes[:panel], writer.compute(f"n * {width}", sizes[panel])])
    dynamic = [size for size in sizes if not isinstance(size, int)]
    product = call(op, name, [left, right, empty, *dynamic], empty.type).result
    output = [loop for loop in nest.loops(2) if loop is not None]
    unpacked = op.operands[found.right]
    known.forget(op)
    replace(op, [writer.finish(product, order[: panel + 1], op.operands[2], output)])
    if alike:
        known.drop_unused(unpacked)


def _on_tensors(module: ir.Module, op: ir.Operation, name: str) -> ir.Operation:
    """Moves an op on memrefs to a function of its own, where the memrefs can be taken for tensors."""
    buffers = [ir.MemRefType(value.type) for value in op.operands]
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
    attributes, where = attributes_of(op), ir.InsertionPoint(store)
    new = ir.Operation.create(
        op.name, tensors[2:], [view.result for view in casts], attributes, regions=1, loc=op.location, ip=where
    )
    body(op).append_to(new.regions[0])
    store.operands[0] = new.result
    call(op, name, list(op.operands))
    op.erase()
    return new.operation


def restate(module: ir.Module, kernels: dict[Kernel, str]) -> None:
    """Adds to `kernels` the functions that are now called."""
    known = Constants(module)
    for number, op in enumerate(walk(module.operation, "linalg.generic")):
        if found := _recognise(op):
            if len(op.results):
                _restate(op, found, kernels, known)
            elif all(isinstance(value.type, ir.MemRefType) and not value.type.memory_space for value in op.operands):
                _restate(_on_tensors(module, op, f"jit.update{number}"), found, kernels, known)
    link(module, "".join(declaration(*pair) for pair in kernels.items()))
