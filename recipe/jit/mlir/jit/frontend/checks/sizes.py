"""Rules for what ops assume of the sizes of their operands."""

from mlir import ir

from ...core.editing import producer
from . import shapes
from .checker import SIZES, Checker
from .reading import (
    byte_size,
    dialect,
    element,
    groups,
    integers,
    is_ranked,
    mixed,
    operands,
    segments,
    static_shape,
    window,
)
from .terms import MOST_ELEMENTS, Term, elements


def agree(check: Checker, a: list[Term], b: list[Term]) -> None:
    check.equal(Term(len(a)), Term(len(b)))
    for one, other in zip(a, b, strict=False):
        check.equal(one, other)


def _fit(check: Checker, sizes: list[Term], result: ir.Value) -> None:
    """The sizes are those that the result's type states."""
    static = static_shape(result)
    check.equal(Term(len(sizes)), Term(len(static)))
    for size, number in zip(sizes, static, strict=False):
        if number >= 0:
            check.equal(size, Term(number))


def ranked(array: ir.Value) -> ir.Value:
    """What an unranked array was cast from, if that can be seen."""
    op = producer(array)
    return op.operands[0] if not is_ranked(array) and op is not None and op.name.endswith(".cast") else array


def rank(check: Checker, array: ir.Value) -> Term:
    if is_ranked(ranked(array)):
        return Term(len(static_shape(ranked(array))))
    return check.values.exact(check.writer().op(f"{dialect(array)}.rank", [array], ir.IndexType.get()))


def _shape(check: Checker, array: ir.Value, count: int) -> list[Term]:
    """An unranked array must have `count` axes."""
    if is_ranked(ranked(array)):
        return check.shape(ranked(array))
    check.equal(rank(check, array), Term(count))
    return check.terms([check.writer().size(array, axis) for axis in range(count)])


def cast(check: Checker, op: ir.Operation) -> None:
    if is_ranked(op.result):
        _fit(check, _shape(check, op.operands[0], len(static_shape(op.result))), op.result)


def copy(check: Checker, op: ir.Operation) -> None:
    source, target = map(ranked, operands(op))
    if known := [array for array in (source, target) if is_ranked(array)]:
        count = len(static_shape(known[0]))
        agree(check, _shape(check, source, count), _shape(check, target, count))
        return
    axes = rank(check, source)
    check.equal(axes, rank(check, target))
    writer = check.writer()
    axis = writer.loop(0, writer.number(axes)).regions[0].blocks[0].arguments[0]
    a, b = (writer.op(f"{dialect(array)}.dim", [array, axis], axis.type) for array in (source, target))
    writer.insist(writer.compare(a, "eq", b), check.message(SIZES))


def elementwise(check: Checker, op: ir.Operation) -> None:
    if not operands(op) or not is_ranked(op.operands[0]):
        return  # such as a choice between two whole arrays
    first, *others = filter(is_ranked, operands(op))
    for other in others:
        agree(check, check.shape(first), check.shape(other))
    for result in op.results:
        check.values.shapes[result] = check.shape(first)


def slice(check: Checker, op: ir.Operation) -> None:
    inserting = op.name.endswith("insert_slice")
    offsets, sizes, strides = map(check.terms, window(op))
    for offset, size, stride, whole in zip(offsets, sizes, strides, check.shape(op.operands[inserting]), strict=True):
        end = offset + (size - 1) * stride
        check.require(SIZES, [size])
        ends = [offset, whole - 1 - end] + [end, whole - 1 - offset] * (stride.low < 0)
        check.require(SIZES, ends, unless=[-size])
    if any(stride.low <= 0 <= stride.high for stride in strides):
        check.possible(sizes)
    if inserting:
        agree(check, check.shape(op.operands[0]), check.terms(shapes.kept(window(op)[1], op.operands[0])))


def expansion(check: Checker, op: ir.Operation) -> None:
    sizes = shapes.expanded(check, op)
    check.possible(sizes)
    _fit(check, sizes, op.result)
    for whole, group in zip(check.shape(op.operands[0]), groups(op), strict=False):
        check.equal(whole, elements(*(sizes[axis] for axis in group)))


def collapse(check: Checker, op: ir.Operation) -> None:
    sizes = check.shape(op.operands[0])
    if groups(op):
        _fit(check, [elements(*(sizes[axis] for axis in group)) for group in groups(op)], op.result)
    else:
        check.equal(elements(*sizes), Term(1))


def concatenation(check: Checker, op: ir.Operation) -> None:
    sizes, axis = shapes.joined(check, op), ir.IntegerAttr(op.attributes["dim"]).value
    for part in operands(op):
        others = check.shape(part)
        agree(check, sizes[:axis] + sizes[axis + 1 :], others[:axis] + others[axis + 1 :])
    check.possible(sizes)
    _fit(check, sizes, op.result)


def reshape(check: Checker, op: ir.Operation) -> None:
    source, shape = ranked(op.operands[0]), op.operands[1]
    if not is_ranked(op.result):
        return
    writer, static = check.writer(), static_shape(op.result)
    sizes = check.terms(
        [writer.load(shape, [writer.constant(n)]) if size < 0 else size for n, size in enumerate(static)]
    )
    check.possible(sizes)
    if is_ranked(source):
        check.equal(elements(*check.shape(source)), elements(*sizes))
        return
    loop = writer.loop(0, writer.number(rank(check, source)), 1, [writer.constant(1)])
    axis, product = loop.regions[0].blocks[0].arguments
    size = writer.op(f"{dialect(source)}.dim", [source, axis], axis.type)
    writer.before.operands[0] = writer.arith("muli", product, size)
    check.equal(check.values.exact(loop.result), elements(*sizes))


def allocation(check: Checker, op: ir.Operation) -> None:
    most = min(MOST_ELEMENTS, (1 << 62) // byte_size(element(op.result.type)))
    check.possible(shapes.allocated(check, op), most)


def pad(check: Checker, op: ir.Operation) -> None:
    check.require(SIZES, [amount for side in shapes.padding(check, op) for amount in side])
    sizes = shapes.padded(check, op)
    _fit(check, sizes, op.result)
    check.possible(sizes)


def pack(check: Checker, op: ir.Operation) -> None:
    """Also unpack. Only a padding value, or unpacking, lets the tiles reach past the end."""
    packing, given = op.name == "linalg.pack", operands(op)
    plain, packed = map(check.shape, given[:2] if packing else given[1::-1])
    tiles = check.terms(mixed(op, "static_inner_tiles", segments(op)[3] if packing else given[2:]))
    check.require(SIZES, [tile - 1 for tile in tiles])
    agree(check, packed[len(plain) :], tiles)
    order = integers(op, "outer_dims_perm") if "outer_dims_perm" in op.attributes else []
    tiled = dict(zip(integers(op, "inner_dims_pos"), tiles, strict=True))
    for axis, count in zip(order or range(len(plain)), packed, strict=False):
        room = elements(count, tiled.get(axis, Term(1)))
        if axis in tiled and (not packing or segments(op)[2]):
            check.require(SIZES, [room - plain[axis]])
        else:
            check.equal(room, plain[axis])


def scatter(check: Checker, op: ir.Operation) -> None:
    source = op.operands[0]
    for size, number, (array, axis) in zip(
        check.shape(source), static_shape(source), shapes.gathered_axes(op), strict=True
    ):
        if number < 0:
            check.equal(size, check.shape(array)[axis])


def softmax(check: Checker, op: ir.Operation) -> None:
    agree(check, *map(check.shape, operands(op)))
