"""Ask ops for their parts."""

from collections.abc import Iterator
from itertools import islice

from mlir import ir
from mlir._mlir_libs import _mlirDialectsLinalg

from ...core.editing import producer

Mixed = ir.Value | int


def integer(op: ir.Operation, name: str) -> int:
    return int(ir.IntegerAttr(op.attributes[name]).value)


def integers(op: ir.Operation, name: str) -> list[int]:
    return list(ir.DenseI64ArrayAttr(op.attributes[name]))


def items(attribute: ir.Attribute) -> list[ir.Attribute]:
    array = ir.ArrayAttr(attribute)
    return [array[n] for n in range(len(array))]


def operands(op: ir.Operation) -> list[ir.Value]:
    return list(op.operands)


def segments(op: ir.Operation) -> list[list[ir.Value]]:
    """The operands, in the op's own groups."""
    rest = iter(operands(op))
    return [list(islice(rest, count)) for count in ir.DenseI32ArrayAttr(op.attributes["operandSegmentSizes"])]


def mixed(op: ir.Operation, name: str, dynamic: list[ir.Value]) -> list[Mixed]:
    rest, marker = iter(dynamic), ir.ShapedType.get_dynamic_size()
    return [next(rest) if number == marker else number for number in integers(op, name)]


def window(op: ir.Operation) -> list[list[Mixed]]:
    """The offsets, sizes and strides of a slice."""
    names = ("static_offsets", "static_sizes", "static_strides")
    return [mixed(op, name, dynamic) for name, dynamic in zip(names, segments(op)[-3:], strict=True)]


def groups(op: ir.Operation) -> list[list[int]]:
    """The axes that a reshape joins or splits."""
    return [[ir.IntegerAttr(axis).value for axis in items(group)] for group in items(op.attributes["reassociation"])]


def indexing_maps(op: ir.Operation) -> list[ir.Attribute]:
    """None unless `op` is a structured linalg op."""
    maps = _mlirDialectsLinalg.get_indexing_maps(op) if op.name.startswith("linalg.") else None
    return [] if maps is None else items(maps)


def is_ranked(value: ir.Value) -> bool:
    return isinstance(value.type, ir.RankedTensorType | ir.MemRefType)


def is_buffer(value: ir.Value) -> bool:
    return isinstance(value.type, ir.MemRefType | ir.UnrankedMemRefType)


def dialect(array: ir.Value) -> str:
    return "memref" if is_buffer(array) else "tensor"


def static_shape(value: ir.Value) -> list[int]:
    """A dynamic size is negative."""
    return list(ir.ShapedType(value.type).shape)


def element(type: ir.Type) -> ir.Type:
    return type.element_type if isinstance(type, ir.ShapedType) else type


def width(type: ir.Type) -> int:
    """Of an integer or an index; or else 0."""
    return type.width if isinstance(type, ir.IntegerType) else 64 * isinstance(type, ir.IndexType)


def byte_size(type: ir.Type) -> int:
    """As an element of an array, with its padding."""
    if isinstance(type, ir.VectorType) and type.rank:
        count = 1
        for size in type.shape[:-1]:
            count *= size
        return count << (type.shape[-1] * byte_size(type.element_type) - 1).bit_length()
    if isinstance(type, ir.ComplexType):
        return 2 * byte_size(type.element_type)
    bits = type.width if isinstance(type, ir.FloatType) else width(type) or 64
    return 1 << ((bits - 1) // 8).bit_length()


def blocks(op: ir.Operation) -> Iterator[ir.Block]:
    for region in op.regions:
        yield from region.blocks


def last(block: ir.Block) -> ir.Operation:
    return block.operations[len(block.operations) - 1].operation


def parent(op: ir.Operation) -> ir.Operation:
    outer = op.parent
    assert outer is not None
    return outer.operation


def owner(value: ir.Value) -> ir.Operation:
    """The op that has `value` as a result, or as an argument of one of its blocks."""
    source = producer(value)
    return ir.BlockArgument(value).owner.owner.operation if source is None else source


def depth(op: ir.Operation) -> int:
    count = 0
    while op.name != "builtin.module":
        op, count = parent(op), count + 1
    return count
