"""Restate each sum of products as a call of a kernel, on operands that are laid out for it.

The columns are cut into panels, and the right operand is copied so that a panel is contiguous.
"""

import math
from dataclasses import dataclass

from mlir import ir

from ..core.editing import attributes_of, body, call, captures, children, link, replace, walk
from ..core.structured import plain, shaped
from ..core.terms import element
from . import factors, quantized, views, zero_points
from .kernels import GROUP, PREFIX, Kernel, panel_width
from .packing import Part, Size, Writer
from .quantized import Bytes
from .recognition import Contraction, choices
from .views import Constants

_FEW_ROWS = 2  # with fewer, packing an operand at each call costs more than the kernel saves


@dataclass
class _Layout:
    """Of a packed operand."""

    reduced: list[int]
    width: int
    group: int
    flips: bool
    """Whether its bytes are unsigned, and so lose 128."""
    totals: bool
    """Whether the sum of each column is needed."""


@dataclass
class _Packed:
    value: ir.Value
    batch: list[int]
    """Without those that all have the same constant, which is packed for only one."""
    totals: ir.Value | None


def _pack(op: ir.Operation, value: ir.Value, loops: list[int], found: Contraction, layout: _Layout) -> _Packed:
    """`loops` run along the axes of `value`."""
    writer, lane, term = Writer(op, str(element(value.type))), -1, -2
    columns, batch = writer.sizes(value)[loops.index(found.column)], [loop for loop in found.batch if loop in loops]
    if layout.flips:
        value = quantized.flipped(op, value)
    if layout.group > 1:
        axis = loops.index(layout.reduced[-1])
        value, count = writer.round_up(value, axis, layout.group)
        value, loops = writer.cut(value, axis, count, layout.group), [*loops[: axis + 1], term, *loops[axis + 1 :]]
    axis = loops.index(found.column)
    loops, order = [*loops[: axis + 1], lane, *loops[axis + 1 :]], [*batch, found.column, *layout.reduced, lane, term]
    packed = writer.panels(value, axis, layout.width, [loops.index(loop) for loop in order if loop in loops])
    totals = zero_points.column_totals(op, packed, len(batch), len(layout.reduced), columns) if layout.totals else None
    return _Packed(packed, batch, totals)


def _pack_right(op: ir.Operation, value: ir.Value, found: Contraction, layout: _Layout, known: Constants) -> _Packed:
    loops, view = found.loops(found.right.position), known.view(value)
    sizes = dict(zip(loops, found.nest.shapes[found.right.position], strict=True))
    axes = dict(zip(loops, view.axes, strict=True)) if view else {}
    alike = [loop for loop, axis in axes.items() if axis is None and sizes[loop] != 1]
    column = axes.get(found.column)
    static = all(found.nest.size(loop) for loop in loops if loop not in alike)
    if view is None or column is None or not static or not set(alike) <= set(found.batch):
        return _pack(op, value, loops, found, layout)
    order = [loop for loop in (*found.batch, found.column, *layout.reduced) if loop not in alike]
    loops = sorted(order, key=lambda loop: -1 if (axis := axes[loop]) is None else axis)
    with views.after(view.root, op) as marker:
        early = Writer(marker, str(element(view.root.type)))
        shape = [1 if (axis := axes[loop]) is None else early.sizes(view.root)[axis] for loop in loops]
        packed = _pack(marker, early.reshape(view.root, shape), loops, found, layout)
    if layout.group == 1:
        known.read_from(view.root, packed.value, [axes[loop] for loop in order], column, layout.width)
    return packed


def _axes(found: Contraction, grouped: bool) -> list[int]:
    """The order for the left operand's axes. The channels go last, so that a kernel reads adjacent elements."""
    indices = [index or {} for index in found.nest.indices[found.left.position]]
    last = [found.column] if found.lanewise else found.reduced
    moves = grouped or any(len(index) > 1 for index in indices)
    return sorted(range(len(indices)), key=lambda axis: moves and plain(indices[axis]) in last)


def _bytes(found: Contraction, left: ir.Value, right: ir.Value) -> tuple[Bytes | None, Bytes | None, int]:
    """The operands that the kernel takes as bytes, and the terms in a group."""
    if str(element(left.type)) != "i32" or (a := quantized.as_bytes(left)) is None:
        return None, None, 1
    b, indices = quantized.as_bytes(right), found.nest.indices[found.left.position]
    last = plain(indices[_axes(found, True)[-1]])
    once = sum(last in (index or ()) for index in indices) == 1
    if b is not None and not found.lanewise and last in found.reduced and once and found.nest.size(last) != 1:
        return a, b, GROUP
    return a, b if b is not None and b.signed and b.zero == 0 else None, 1


def _restate(op: ir.Operation, found: Contraction, kernels: dict[Kernel, str], known: Constants) -> None:
    nest, start = found.nest, op.operands[len(op.operands) - 1]
    writer = Writer(op, str(element(start.type)))
    wide = [factors.computed(op, factor) for factor in (found.left, found.right)]
    a, b, group = _bytes(found, *wide)
    if a is not None and group > 1:
        a.prefer_unsigned(op)
    left, right = (value if each is None else each.narrow(op) for each, value in zip((a, b), wide, strict=True))

    axes, narrow = _axes(found, group > 1), Writer(op, str(element(left.type)))
    indices = [nest.indices[found.left.position][axis] or {} for axis in axes]
    left = narrow.transpose(narrow.round_up(left, axes[-1], group)[0], axes)
    reduced = list(dict.fromkeys(loop for index in indices for loop in index if loop in found.reduced))
    offsets = zero_points.Offsets(a, b, group > 1)
    width = panel_width(writer.element, nest.size(found.column), found.lanewise, group)
    packed = _pack_right(op, right, found, _Layout(reduced, width, group, offsets.flips, offsets.of_left), known)

    # The loops get new numbers, so that equal layers share a kernel.
    alike = [loop for loop in found.batch if loop not in packed.batch]
    result = [*packed.batch, *alike, *found.rows, found.column]
    order, sizes = [*result, *reduced], dict[int, Size]()
    for loop in order:
        operand, axis = next(at for at in nest.axes(loop) if at[0] != found.right.position or loop not in alike)
        sizes[loop] = nest.size(loop) or writer.sizes(op.operands[operand])[axis]
    kernel = Kernel(
        element=writer.element,
        sizes=tuple(map(nest.size, order)),
        batches=len(packed.batch),
        rows=len(alike + found.rows),
        indices=tuple(tuple((order.index(loop), factor) for loop, factor in index.items()) for index in indices),
        width=width,
        types=(str(left.type), str(packed.value.type)),
        group=group,
        signed=a is None or bool(a.signed),
    )
    name, type = kernels.setdefault(kernel, f"{PREFIX}{len(kernels)}"), writer.type([sizes[loop] for loop in result])
    dynamic = [size for size in sizes.values() if not isinstance(size, int)]
    parts = [Part(call(op, name, [left, packed.value, *dynamic], ir.Type.parse(type)).result, result)]
    if packed.totals is not None:
        parts.append(Part(offsets.for_columns(op, packed.totals), [*packed.batch, found.column]))
    if offsets.of_right:
        parts.append(offsets.for_rows(op, found, wide[0], sizes))
    unpacked = op.operands[found.right.position]
    known.forget(op)
    replace(op, [writer.finish(parts, start, found.loops(-1))])
    if alike:
        known.bypassed.update(dict.fromkeys((right, wide[1], unpacked)))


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


def _is_movable(op: ir.Operation) -> bool:
    plain = all(isinstance(value.type, ir.MemRefType) and not value.type.memory_space for value in op.operands)
    return plain and len(op.operands) == 3 and set(captures(op)) == set(op.operands)


def _pays(op: ir.Operation, found: Contraction, known: Constants) -> bool:
    rows = [found.nest.size(loop) for loop in found.rows]
    is_few = None not in rows and math.prod(size or 0 for size in rows) < _FEW_ROWS
    return not is_few or known.has(op.operands[found.right.position])


def _declaration(kernel: Kernel, name: str) -> str:
    types = ", ".join([*kernel.types, *["index"] * kernel.sizes.count(None)])
    return (
        f"func.func private @{name}({types}) -> {shaped('tensor', kernel.sizes[: kernel.column + 1], kernel.element)}\n"
    )


def restate(module: ir.Module, kernels: dict[Kernel, str]) -> None:
    """Adds to `kernels` the functions that are now called."""
    factors.narrow_sums(module)
    known = Constants(module)
    for number, op in enumerate(walk(module.operation, "linalg.generic")):
        found = next((choice for choice in choices(op) if _pays(op, choice, known)), None)
        if found is not None and len(op.results):
            _restate(op, found, kernels, known)
        elif found is not None and _is_movable(op):
            _restate(_on_tensors(module, op, f"jit.update{number}"), found, kernels, known)
    known.drop_unused()
    link(module, "".join(_declaration(*pair) for pair in kernels.items()))
