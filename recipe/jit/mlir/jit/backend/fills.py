"""Fill no more of a buffer than is read, and do not copy what can be filled."""

import math
from collections import defaultdict

from mlir import ir

from ..core import indices
from ..core.editing import call, children, clone, identifier, link, producer, splice, users, walk
from ..core.signature import is_row_major
from ..core.structured import filler, overwrites
from ..importers.limits import size_of

PREFIX = "jit.border"

_VIEWS = ("memref.subview", "memref.cast", "memref.expand_shape", "memref.collapse_shape")
_NUMBERS = (ir.IntegerType, ir.FloatType)
_SHORT = 256  # bytes of a row that cost as much to skip as to fill


def unshare(module: ir.Module) -> None:
    """Equal fills of tensors have become one, which bufferization would copy for each op that updates it."""
    for op in walk(module.operation, "linalg.generic"):
        if len(op.results) != 1 or filler(op) is None or len(users(op.result)) < 2:
            continue
        start = op.operands[len(op.operands) - 1]
        if (empty := producer(start)) is None or empty.name != "tensor.empty":
            continue
        if any(user.name == "tensor.extract_slice" for user in users(op.result)):
            continue  # a slice is computed in place only if it goes back into the same tensor
        for user, position in [(use.owner.operation, use.operand_number) for use in op.result.uses]:
            updates = user.name == "linalg.generic" and position >= len(user.operands) - len(user.results)
            if updates or (user.name, position) == ("tensor.insert_slice", 1):
                user.operands[position] = clone(op, user, {start: clone(empty, user, {}).result}).result
        if not users(op.result):
            op.erase()


def narrow(module: ir.Module) -> None:
    """If the next use of a filled buffer overwrites a part of it, as in padding, fills only the border of that part."""
    filled: dict[ir.Block, list[ir.Operation]] = defaultdict(list)
    for op in walk(module.operation, "linalg.generic"):
        if filler(op) is not None and _is_new(op):
            filled[ir.InsertionPoint(op).block].append(op)
    for block, fills in filled.items():
        positions = {op: position for position, op in enumerate(children(block))}
        found = [(fill, use) for fill in fills if (use := _next_use(fill, positions)) is not None and use not in fills]
        for fill, op in found:
            if (window := _window(fill, op)) is not None and _pays(window):
                _fill_border(module, fill, window, op)


def _target(op: ir.Operation) -> ir.Value:
    return op.operands[len(op.operands) - 1]


def _is_new(fill: ir.Operation) -> bool:
    """Whether it fills the whole of an allocation of its own block, so that all views of that can be found."""
    source, type = producer(_target(fill)), _target(fill).type
    if source is None or source.name != "memref.alloc" or not isinstance(type, ir.MemRefType):
        return False
    plain = is_row_major(type) and type.memory_space is None and isinstance(type.element_type, _NUMBERS)
    return plain and ir.InsertionPoint(source).block == ir.InsertionPoint(fill).block


def _next_use(fill: ir.Operation, positions: dict[ir.Operation, int]) -> ir.Operation | None:
    """The first op after `fill` to use the buffer, if it does so through one operand."""
    later, pending = [], [_target(fill)]
    while pending:
        for user in users(pending.pop()):
            if user.name in _VIEWS:
                pending.append(user.result)
                continue
            top: ir.Operation | None = user
            while top is not None and top not in positions:
                top = top.parent
            if top is None or user.name == "memref.dim":
                continue
            if positions[top] > positions[fill]:
                later.append(top)
            elif user.name not in ("linalg.generic", "memref.copy"):
                return None  # it may have made another name for the buffer
    first = min(later, key=positions.__getitem__, default=None)
    return first if first is not None and later.count(first) == 1 else None


def _window(fill: ir.Operation, op: ir.Operation) -> ir.Operation | None:
    """The subview of the filled buffer that `op` overwrites."""
    if op.name != "memref.copy" and not (op.name == "linalg.generic" and overwrites(op)):
        return None
    view = producer(_target(op))
    if view is None or view.name != "memref.subview" or view.operands[0] != _target(fill):
        return None
    return view if set(indices.numbers(view, "static_strides")) == {1} else None


def _cut_axes(window: ir.Operation) -> list[int]:
    """Those along which the window may be shorter than its buffer."""
    sizes, shape = indices.numbers(window, "static_sizes"), ir.MemRefType(window.operands[0].type).shape
    return [axis for axis, size in enumerate(sizes) if size < 0 or size != shape[axis]]


def _pays(window: ir.Operation) -> bool:
    """A dynamic size is taken to be large."""
    type, axes = ir.MemRefType(window.operands[0].type), _cut_axes(window)
    sizes = indices.numbers(window, "static_sizes")
    row = sizes[max(axes, default=0) :]
    if min(row, default=0) >= 0 and math.prod(row) * size_of(type.element_type) < _SHORT:
        return False
    # The borders of the axes overlap, and are filled by one thread.
    return not type.has_static_shape or min(sizes) < 0 or math.prod(type.shape) < 2 * math.prod(sizes)


def _fill_border(module: ir.Module, fill: ir.Operation, window: ir.Operation, before: ir.Operation) -> None:
    """For each axis the buffer is a matrix, whose rows have a border at both ends."""
    buffer, value = _target(fill), filler(fill)
    type = ir.MemRefType(buffer.type)
    assert value is not None
    element = type.element_type
    name = f"{PREFIX}_{identifier(str(element))}"
    link(module, _definition(name, element))
    offsets, sizes = indices.mixed(window, list(window.operands)[1:], "static_offsets", "static_sizes")
    dynamic, one = iter(indices.dynamic_sizes(before, buffer)), indices.constant(before, 1)
    shape = [next(dynamic) if size < 0 else indices.constant(before, size) for size in type.shape]
    text = f"memref.reinterpret_cast %m to offset: [0], sizes: [%n], strides: [1] : {type} to memref<?x{element}>"
    (flat,) = splice(before, text, m=buffer, n=indices.fold(before, "muli", *shape))
    for axis in _cut_axes(window):
        rows, step = (indices.fold(before, "muli", one, *part) for part in (shape[:axis], shape[axis + 1 :]))
        ends = offsets[axis], indices.fold(before, "addi", offsets[axis], sizes[axis]), shape[axis]
        call(before, name, [flat, value, rows, *(indices.fold(before, "muli", end, step) for end in ends)])
    fill.erase()


def _definition(name: str, element: ir.Type) -> str:
    """One function serves all sizes, as LLVM would take longer over a loop nest for each side than over the fill."""

    def part(start: str, end: str) -> str:
        return f"""scf.for %i = {start} to {end} step %one {{
          %at = arith.addi %first, %i : index
          memref.store %x, %m[%at] : memref<?x{element}>
        }}"""

    # An empty window may lie anywhere.
    return f"""
    func.func private @{name}(%m: memref<?x{element}>, %x: {element}, %rows: index, %from: index, %to: index,
                              %length: index) attributes {{no_inline, passthrough = ["noinline"]}} {{
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %low = arith.minui %from, %length : index
      %high = arith.minui %to, %length : index
      scf.for %row = %zero to %rows step %one {{
        %first = arith.muli %row, %length : index
        {part("%zero", "%low")}
        {part("%high", "%length")}
      }}
      return
    }}"""
