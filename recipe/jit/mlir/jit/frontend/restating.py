"""Restate the ops that upstream cannot lower as ops that it can. Those are then checked like any others."""

from collections.abc import Callable, Sequence

from mlir import ir

from ..core.editing import body, children, insert, replace, walk
from .checks.reading import element, integers, is_ranked, operands, segments, static_shape, width
from .checks.shapes import gathered_axes
from .checks.writing import Writer

_CAST = "builtin.unrealized_conversion_cast"


def restate(module: ir.Module) -> bool:
    """Tells whether anything changed."""
    changed = False
    for op in walk(module.operation, *_RULES):
        if op.name in _RULES and (values := _RULES[op.name](op)) is not None:
            replace(op, values)
            changed = True
    return changed


def _generic(
    op: ir.Operation, sizes: Sequence[tuple[ir.Value, int]], inputs: list[ir.Value]
) -> tuple[ir.Value, ir.Operation]:
    """An elementwise op with the result type of `op`, and its yield. Each size is that of an axis of some array."""
    type, writer, location = ir.RankedTensorType(op.result.type), Writer(op), op.location
    dynamic = [writer.size(*axis) for size, axis in zip(type.shape, sizes, strict=True) if size < 0]
    arrays = [*inputs, writer.op("tensor.empty", dynamic, type)]
    attributes: dict[str, ir.Attribute] = {
        "indexing_maps": ir.ArrayAttr.get([ir.AffineMapAttr.get(ir.AffineMap.get_identity(type.rank))] * len(arrays)),
        "iterator_types": ir.ArrayAttr.get([ir.Attribute.parse("#linalg.iterator_type<parallel>")] * type.rank),
        "operandSegmentSizes": ir.DenseI32ArrayAttr.get([len(inputs), 1]),
    }
    new = ir.Operation.create("linalg.generic", [type], arrays, attributes, None, 1, location, ir.InsertionPoint(op))
    block = ir.Block.create_at_start(new.regions[0], [element(x.type) for x in arrays], [location] * len(arrays))
    end = ir.Operation.create("linalg.yield", [], [block.arguments[0]], loc=location, ip=ir.InsertionPoint(block))
    return new.result, end.operation


def _bitcast(op: ir.Operation) -> list[ir.Value] | None:
    source = op.operands[0]
    if not is_ranked(source) or not is_ranked(op.result):
        return None
    result, end = _generic(op, [(source, axis) for axis in range(len(static_shape(source)))], [source])
    value, wanted = end.operands[0], element(result.type)
    bits = ir.IntegerType.get_signless(wanted.width if isinstance(wanted, ir.FloatType) else width(wanted))
    for type in (bits, wanted):
        if value.type != type:
            is_float = isinstance(type, ir.FloatType) or isinstance(value.type, ir.FloatType)
            value = Writer(end).op("arith.bitcast" if is_float else _CAST, [value], type)
    end.operands[0] = value
    return [result]


def _picked(writer: Writer, op: ir.Operation, at: list[ir.Value]) -> list[ir.Value]:
    """The position in the whole tensor of the element of a gather's result, or a scatter's source, that is `at`."""
    whole, coordinates = operands(op)[-2:]
    lead, position = len(static_shape(coordinates)) - 1, dict[int, ir.Value]()
    for number, axis in enumerate(integers(op, f"{op.name.removeprefix('tensor.')}_dims")):
        coordinate = writer.load(coordinates, [*at[:lead], writer.constant(number)])
        position[axis] = writer.resize(coordinate, ir.IndexType.get())
    for (_, axis), index in zip(gathered_axes(op)[lead:], at[lead:], strict=True):
        position.setdefault(axis, index)
    return [position[axis] for axis in range(len(static_shape(whole)))]


def _gather(op: ir.Operation) -> list[ir.Value] | None:
    if width(element(op.operands[1].type)) > 64:
        return None
    result, end = _generic(op, axes := gathered_axes(op), [])
    writer, word = Writer(end), ir.IntegerType.get_signless(64)
    at = [writer.op("linalg.index", [], ir.IndexType.get(), dim=ir.IntegerAttr.get(word, n)) for n in range(len(axes))]
    end.operands[0] = writer.load(op.operands[0], _picked(writer, op, at))
    return [result]


def _scatter(op: ir.Operation) -> list[ir.Value] | None:
    """If coordinates repeat though the op says that they do not, the last one wins."""
    (source, whole, coordinates), writer = operands(op), Writer(op)
    if width(element(coordinates.type)) > 64:
        return None
    at, ends, results = list[ir.Value](), list[ir.Operation](), list[ir.Value]()
    for size in [writer.size(source, axis) for axis in range(len(static_shape(source)))]:
        loop = writer.loop(0, size, 1, [whole])
        index, whole = list[ir.Value](body(loop).arguments)
        at, ends, results = [*at, index], [*ends, writer.before], [*results, loop.result]
    value = writer.load(source, at)
    results.append(writer.op("tensor.insert", [value, whole, *_picked(writer, op, at)], whole.type))
    for end, result in zip(ends, results[1:], strict=True):
        end.operands[0] = result
    return results[:1]


def _masked_write(op: ir.Operation) -> list[ir.Value] | None:
    """The tensor may have to be copied first, and the region of a mask has no room for that."""
    write = children(body(op))[0]
    if write.name != "vector.transfer_write" or not len(write.results) or segments(write)[3]:
        return None
    counts = ir.DenseI32ArrayAttr.get([1, 1, len(write.operands) - 2, 1])
    kept = {name: write.attributes[name] for name in ("permutation_map", "in_bounds")}
    given = [*operands(write), op.operands[0]]
    return [insert(op, write.name, given, write.result.type, operandSegmentSizes=counts, **kept).result]


def _rows(op: ir.Operation) -> list[ir.Value] | None:
    """A load or a store of a vector with several axes is a transfer."""
    loading, given = op.name == "vector.load", operands(op)
    type, array = ir.VectorType((op.result if loading else given[0]).type), ir.MemRefType(given[not loading].type)
    if not 2 <= type.rank <= array.rank or type.scalable or array.element_type != type.element_type:
        return None
    padding = [Writer(op).op("ub.poison", [], type.element_type)] if loading else []
    new = insert(
        op,
        "vector.transfer_read" if loading else "vector.transfer_write",
        given + padding,
        *op.results.types,
        operandSegmentSizes=ir.DenseI32ArrayAttr.get([1, array.rank, 1, 0] if loading else [1, 1, array.rank, 0]),
        permutation_map=ir.AffineMapAttr.get(ir.AffineMap.get_minor_identity(array.rank, type.rank)),
        in_bounds=ir.ArrayAttr.get([ir.BoolAttr.get(True)] * type.rank),
    )
    return list(new.results)


def _strided(op: ir.Operation) -> list[ir.Value] | None:
    """An allocation with strides is a view of a row that is long enough."""
    type, writer, gap = ir.MemRefType(op.result.type), Writer(op), ir.ShapedType.get_dynamic_size()
    if not isinstance(layout := type.layout, ir.StridedLayoutAttr):
        return None
    (dynamic, symbols), count = segments(op), int(layout.offset == gap)
    lists = {"static_offsets": [layout.offset], "static_sizes": type.shape, "static_strides": layout.strides}
    given = symbols[:count], dynamic, symbols[count:]
    rest = iter(value for group in given for value in group)
    (offset,), sizes, strides = (
        [next(rest) if n == gap else writer.constant(n) for n in each] for each in lists.values()
    )
    spans = [
        writer.arith("muli", writer.arith("subi", size, 1), step) for size, step in zip(sizes, strides, strict=True)
    ]
    length = writer.arith("addi", writer.constant(1), *(writer.arith("maxsi", n, 0) for n in (offset, *spans)))
    row = ir.MemRefType.get([gap], type.element_type, memory_space=type.memory_space)
    kept = {name: op.attributes[name] for name in ("alignment",) if name in op.attributes}
    whole = writer.op(op.name, [length], row, operandSegmentSizes=ir.DenseI32ArrayAttr.get([1, 0]), **kept)
    attributes: dict[str, ir.Attribute] = {name: ir.DenseI64ArrayAttr.get(each) for name, each in lists.items()}
    attributes["operandSegmentSizes"] = ir.DenseI32ArrayAttr.get([1, *map(len, given)])
    return [writer.op("memref.reinterpret_cast", [whole, *(v for group in given for v in group)], type, **attributes)]


_RULES: dict[str, Callable[[ir.Operation], list[ir.Value] | None]] = {
    "tensor.bitcast": _bitcast,
    "tensor.gather": _gather,
    "tensor.scatter": _scatter,
    "vector.mask": _masked_write,
    **dict.fromkeys(("vector.load", "vector.store"), _rows),
    **dict.fromkeys(("memref.alloc", "memref.alloca"), _strided),
}
"""Each gives the values that replace the op's results, or None to leave the op."""
