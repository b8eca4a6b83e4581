"""Write linalg ops on tensors or memrefs alike, with the location of the op that they serve."""

from collections.abc import Callable, Sequence

from mlir import ir

from ...core.editing import ancestors, insert
from ...core.terms import Term, element, emit, with_element


def has_room(op: ir.Operation) -> bool:
    """Whether a buffer can be had for `op`. The source's own GPU kernel has only its stack."""
    static = all(type.has_static_shape for value in op.operands if isinstance(type := value.type, ir.ShapedType))
    return static or not _in_kernel(op)


def _in_kernel(op: ir.Operation) -> bool:
    return any(name.startswith("gpu.") for name in ancestors(op))


def empty(before: ir.Operation, model: ir.Value, scalar: str, without: int | None = None) -> ir.Value:
    """Of the shape of `model`, less the axis `without`."""
    type, index = ir.ShapedType(model.type), ir.IndexType.get()
    axes, tensor = [axis for axis in range(type.rank) if axis != without], isinstance(model.type, ir.RankedTensorType)
    sizes = []
    for axis in filter(type.is_dynamic_dim, axes):
        number = insert(before, "arith.constant", [], index, value=ir.IntegerAttr.get(index, axis)).result
        sizes.append(insert(before, "tensor.dim" if tensor else "memref.dim", [model, number], index).result)
    shape, held = [type.shape[axis] for axis in axes], ir.Type.parse(scalar)
    if tensor:
        new = with_element(model.type, held) if without is None else ir.RankedTensorType.get(shape, held)
        return insert(before, "tensor.empty", sizes, new).result
    name, segments = (
        "memref.alloca" if _in_kernel(before) else "memref.alloc",
        ir.DenseI32ArrayAttr.get([len(sizes), 0]),
    )
    buffer = ir.MemRefType.get(shape, held)
    return insert(before, name, sizes, buffer, operandSegmentSizes=segments).result


def generic(
    before: ir.Operation,
    inputs: Sequence[ir.Value],
    output: ir.Value,
    formula: Callable[..., Term],
    axis: int | None = None,
) -> ir.Operation:
    """`formula` takes each operand's element. Operands of a lower rank lack `axis`."""
    operands = [*inputs, output]
    ranks = [ir.ShapedType(value.type).rank for value in operands]
    count = max(ranks)
    loops = [[ir.AffineDimExpr.get(n) for n in range(count) if rank == count or n != axis] for rank in ranks]
    kinds = ("reduction" if n == axis and ranks[-1] < count else "parallel" for n in range(count))
    attributes: dict[str, ir.Attribute] = {
        "indexing_maps": ir.ArrayAttr.get([ir.AffineMapAttr.get(ir.AffineMap.get(count, 0, each)) for each in loops]),
        "iterator_types": ir.ArrayAttr.get([ir.Attribute.parse(f"#linalg.iterator_type<{kind}>") for kind in kinds]),
        "operandSegmentSizes": ir.DenseI32ArrayAttr.get([len(inputs), 1]),
    }
    results, at = [output.type] if isinstance(output.type, ir.RankedTensorType) else [], before.location
    where = ir.InsertionPoint(before)
    op = ir.Operation.create("linalg.generic", results, operands, attributes, regions=1, loc=at, ip=where)
    types = [element(value.type) for value in operands]
    block = ir.Block.create_at_start(op.regions[0], types, [at] * len(types))
    with ir.InsertionPoint(block), at:
        emit("linalg.yield", [formula(*map(Term, block.arguments))])
    return op.operation


def written(op: ir.Operation) -> ir.Value:
    """The tensor or the buffer that holds what a generic has computed."""
    return op.results[0] if len(op.results) else list(op.operands)[-1]


def convert(before: ir.Operation, source: ir.Value, target: ir.Value) -> ir.Operation:
    return generic(before, [source], target, lambda x, old: x.to(old.element))


def round_after(op: ir.Operation, result: ir.Value, wide: str, rounding: ir.Operation) -> None:
    """Widens a result of `op`. Its users get that of `rounding`, a new op that takes it."""
    result.set_type(with_element(result.type, wide))
    rounding.move_after(op)
    for user, position in [(use.owner.operation, use.operand_number) for use in result.uses]:
        if user != rounding:
            user.operands[position] = rounding.result
