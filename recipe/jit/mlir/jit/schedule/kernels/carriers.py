"""Join each kernel to the elementwise op that takes its result, so that the sums are never stored.

The two become a carrier: a `linalg.generic` whose loops are the axes of that result, and whose body gets each sum from
a call that marks the kernel. The kernel's operands come first, at constant indices. So bufferization sees that they
are read, and not in step with what is written.
"""

from collections.abc import Mapping

from mlir import ir

from ...core.editing import body, call, callee, captures, children, clone, insert, link, producer, symbol, users, walk
from ...core.structured import RESHAPES, copy, maps_of, outputs, reductions, structure, traits
from ...core.terms import element, integer, known
from ...frontend.precision import generics
from .description import PREFIX, Kernel

CUT = "jit.rows"
"""The marker's attribute that says how many of the carrier's loops are batches and rows."""

_SCALARS = ("i1", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64")


def marker(generic: ir.Operation) -> ir.Operation | None:
    return next((op for op in children(body(generic)) if op.name == "func.call" and CUT in op.attributes), None)


def _is_plain(op: ir.Operation) -> bool:
    """Whether it works on vectors as it does on scalars."""
    types = {str(value.type) for value in (*op.operands, *op.results)}
    return op.name.startswith(("arith.", "math.")) and types <= {*_SCALARS, "index"}


def _can_carry(op: ir.Operation, value: ir.Value, source: ir.Operation) -> bool:
    if op.name != "linalg.generic" or reductions(op) or not len(op.results) or value in outputs(op):
        return False
    nest, maps = structure(op), maps_of(op)
    reads = {maps[n] for n, operand in enumerate(op.operands) if operand == value}
    if nest is None or len(reads) > 1 or not all(map.is_permutation for map in (*reads, *maps[-len(op.results) :])):
        return False
    # A constant index would be an offset, which is only ever 0 in practice.
    linear = all(index is not None and not index.get(-1) for indices in nest.indices for index in indices)
    plain = all(getattr(each.type, "encoding", None) is None for each in op.operands)
    scalars = all(str(element(each.type)) in _SCALARS for each in captures(op))
    near = ir.InsertionPoint(op).block == ir.InsertionPoint(source).block
    return linear and plain and scalars and near and all(map(_is_plain, children(body(op))[:-1]))


def _moved(reshape: ir.Operation, cut: int) -> int | None:
    """Where the columns start after a reshape, unless it joins them to rows."""
    groups = [
        [ir.IntegerAttr(n).value for n in ir.ArrayAttr(each)]
        for each in ir.ArrayAttr(reshape.attributes["reassociation"])
    ]
    if reshape.name == "tensor.expand_shape":
        return int(groups[cut][0]) if cut < len(groups) else None
    shape = ir.ShapedType(reshape.operands[0].type).shape
    apart = (n for n, group in enumerate(groups) if cut in group and all(shape[a] == 1 for a in group if a < cut))
    return next(apart, None)


def _consumer(op: ir.Operation, cut: int) -> tuple[ir.Operation, list[ir.Operation], int] | None:
    """Also gives the ops from the call to it, and how many axes of what it reads are batches and rows."""
    chain = [op]
    while len(readers := set(users(chain[-1].result))) == 1:
        (reader,) = readers
        if reader.name not in RESHAPES:
            return (reader, chain, cut) if _can_carry(reader, chain[-1].result, op) else None
        if (moved := _moved(reader, cut)) is None:
            break
        chain, cut = [*chain, reader], moved
    return None


def _empty(op: ir.Operation, sizes: list[ir.Value]) -> ir.Value:
    type = ir.ShapedType(op.result.type)
    return insert(op, "tensor.empty", sizes[: type.shape.count(ir.ShapedType.get_dynamic_size())], type).result


def _has_no_elements(value: ir.Value) -> bool:
    """Whatever its casts say. Canonicalization would erase a carrier that reads it, and leave the result unwritten."""
    while 0 not in ir.ShapedType(value.type).shape:
        if (op := producer(value)) is None or op.name != "tensor.cast":
            return False
        if not isinstance((value := op.operands[0]).type, ir.RankedTensorType):
            return False
    return True


def _copied(op: ir.Operation, sizes: list[ir.Value]) -> ir.Operation:
    """Gives the call a consumer that only stores its result."""
    uses, type = [(use.owner.operation, use.operand_number) for use in op.result.uses], ir.ShapedType(op.result.type)
    stored = copy(op, op.result, _empty(op, sizes), list(range(type.rank)))
    for user, position in uses:
        user.operands[position] = stored
    generic = ir.OpResult(stored).owner.operation
    generic.move_after(op)
    return generic


def _answer_sizes(op: ir.Operation, sizes: list[ir.Value]) -> None:
    type = ir.ShapedType(op.result.type)
    dynamic = dict(zip(filter(type.is_dynamic_dim, range(type.rank)), sizes, strict=False))
    for user in users(op.result):
        if user.name == "tensor.dim" and (axis := known(user.operands[1])) in dynamic:
            user.result.replace_all_uses_with(dynamic[axis])
            user.erase()


def _join(op: ir.Operation, consumer: ir.Operation, value: ir.Value, cut: int, name: str) -> None:
    left, right, *sizes = op.operands
    operands, maps, old = list(consumer.operands), maps_of(consumer), body(consumer)
    order = [ir.AffineDimExpr(axis).position for axis in maps[operands.index(value)].results]
    kept = [n for n, operand in enumerate(operands) if operand != value]
    axes = [["0"] * ir.ShapedType(each.type).rank for each in (left, right)]
    axes += [[str(result) for result in maps[n].results] for n in kept]
    text = traits(order, [], *axes).replace('"parallel"', "#linalg.iterator_type<parallel>")
    attributes = {named.name: named.attr for named in ir.DictAttr(ir.Attribute.parse(text))}
    count = len(consumer.results)
    attributes["operandSegmentSizes"] = ir.DenseI32ArrayAttr.get([2 + len(kept) - count, count])
    operands, where = [left, right, *(operands[n] for n in kept)], ir.InsertionPoint(consumer)
    new = ir.Operation.create(
        consumer.name, consumer.results.types, operands, attributes, regions=1, loc=op.location, ip=where
    )
    block = ir.Block.create_at_start(new.regions[0], [element(each.type) for each in operands])
    anchor = ir.Operation.create("linalg.yield", loc=op.location, ip=ir.InsertionPoint(block)).operation
    mark = call(anchor, name, [*list(block.arguments)[:2], *sizes], element(value.type))
    mark.attributes[CUT] = ir.IntegerAttr.get(integer(64), cut)
    mapping: dict[ir.Value, ir.Value] = dict.fromkeys(old.arguments, mark.result)
    mapping.update(zip((old.arguments[n] for n in kept), list(block.arguments)[2:], strict=True))
    for inner in children(old):
        clone(inner, anchor, mapping)
    anchor.erase()
    for result, replacement in zip(consumer.results, new.results, strict=True):
        result.replace_all_uses_with(replacement)
    consumer.erase()


def undeclare(module: ir.Module) -> None:
    """Erases the kernels' declarations, whose types change at each step."""
    for op in children(module.body):
        if op.name == "func.func" and symbol(op).startswith(PREFIX):
            op.erase()


def absorb(module: ir.Module, kernels: Mapping[str, Kernel]) -> None:
    """Until now a kernel was a call on tensors, which no pass could see into."""
    undeclare(module)
    for op in reversed([op for op in walk(module.operation, "func.call") if callee(op) in kernels]):
        name, sizes = callee(op), list(op.operands)[2:]
        _answer_sizes(op, sizes)
        chain, cut = [op], kernels[name].column
        if any(map(_has_no_elements, list(op.operands)[:2])):
            op.result.replace_all_uses_with(generics.generic(op, [], _empty(op, sizes), lambda old: old.like(0)).result)
        elif users(op.result):
            consumer, chain, cut = _consumer(op, cut) or (_copied(op, sizes), chain, cut)
            _join(op, consumer, chain[-1].result, cut, name)
            types = ", ".join(str(element(value.type)) for value in op.operands)
            link(module, f"func.func private @{name}({types}) -> {kernels[name].element}")
        for dead in reversed(chain):
            dead.erase()
