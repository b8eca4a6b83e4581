"""Upstream's bufferization takes cubic time in the number of tensors that may share a buffer, so keep that small."""

from mlir import ir

from ..core.editing import children, insert, producer, users, walk
from ..core.indices import dynamic_sizes

_MOST = 16


def limit(module: ir.Module) -> None:
    for op in walk(module.operation):
        for block in (block for region in op.regions for block in region) if op.name != "linalg.generic" else ():
            for chain in _chains(block):
                _cut(chain)
    _unshare(module)


def _unshare(module: ir.Module) -> None:
    """Equal `tensor.empty` ops have become one. Neighbours go on sharing it, which lets them reuse a buffer."""
    crowded = [op for op in walk(module.operation, "tensor.empty") if len(users(op.result)) > _MOST]
    order = {op: position for position, op in enumerate(walk(module.operation))} if crowded else {}
    for op in crowded:
        uses = sorted(((use.owner.operation, use.operand_number) for use in op.result.uses), key=lambda u: order[u[0]])
        for start in range(_MOST, len(uses), _MOST):
            # Or all the buffers would be allocated at once. Of several blocks, the first user's need not run first.
            first = uses[start][0]
            is_near = first.parent == op.parent and op.parent is not None and _has_one_block(op.parent)
            copy = op.clone(ir.InsertionPoint(first if is_near else op)).operation
            for user, position in uses[start : start + _MOST]:
                user.operands[position] = copy.result


def _has_one_block(op: ir.Operation) -> bool:
    return sum(len(region.blocks) for region in op.regions) == 1


def _destination(op: ir.Operation) -> int | None:
    """The operand that the op's one result is an update of."""
    if op.name == "tensor.insert_slice":
        return 1
    return len(op.operands) - 1 if op.name == "linalg.generic" and len(op.results) == 1 else None


def _chains(block: ir.Block) -> list[list[tuple[ir.Operation, int]]]:
    """Long runs of updates, such as a concatenation, in which nothing else uses the steps between."""
    chains: dict[ir.Value, list[tuple[ir.Operation, int]]] = {}
    for op in children(block):
        if (position := _destination(op)) is not None:
            old = op.operands[position]
            chain = chains.pop(old) if old in chains and len(users(old)) == 1 else []
            chain.append((op, position))
            chains[op.result] = chain
    return [chain for chain in chains.values() if len(chain) > _MOST]


def _cut(chain: list[tuple[ir.Operation, int]]) -> None:
    """Gives the chain a buffer of its own, and takes that for a new tensor every few steps."""
    first, position = chain[0]
    start = first.operands[position]
    tensor = ir.RankedTensorType(start.type)
    if tensor.encoding is not None:
        return
    sizes = dynamic_sizes(first, start)
    type, segments = ir.MemRefType.get(tensor.shape, tensor.element_type), ir.DenseI32ArrayAttr.get([len(sizes), 0])
    alignment, unit = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), 64), ir.UnitAttr.get()
    buffer = insert(first, "memref.alloc", sizes, type, operandSegmentSizes=segments, alignment=alignment).result
    for op, position in chain[::_MOST]:
        old = op.operands[position]
        if (source := producer(old)) is None or source.name != "tensor.empty":
            insert(op, "bufferization.materialize_in_destination", [old, buffer], writable=unit)
        new = insert(op, "bufferization.to_tensor", [buffer], tensor, restrict=unit, writable=unit)
        op.operands[position] = new.result
