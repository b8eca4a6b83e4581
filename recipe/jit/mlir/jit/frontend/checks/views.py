"""Rules for the ops that look at a buffer's memory in another way."""

from itertools import combinations

from mlir import ir

from ...core.editing import insert, producer
from ...core.signature import is_row_major
from . import shapes, sizes
from .checker import SIZES, Checker
from .reading import byte_size, element, groups, integer, is_ranked, operands, static_shape, window
from .terms import Term, elements, greatest, least, total

VIEWS = tuple(
    f"memref.{name}"
    for name in (
        *("cast", "subview", "expand_shape", "collapse_shape", "reshape", "transpose"),
        *("reinterpret_cast", "extract_strided_metadata", "memory_space_cast"),
    )
)


def origin(buffer: ir.Value, views: tuple[str, ...] = VIEWS) -> ir.Value:
    """What `buffer` is a view of, as far as can be seen."""
    while (op := producer(buffer)) is not None and op.name in views:
        buffer = op.operands[0]
    return buffer


def _static_layout(buffer: ir.Value) -> list[int | None]:
    """The offset and the strides."""
    strides, offset = ir.MemRefType(buffer.type).get_strides_and_offset()
    return [None if n == ir.ShapedType.get_dynamic_stride_or_offset() else n for n in (offset, *strides)]


def _is_strided(buffer: ir.Value) -> bool:
    type = ir.MemRefType(buffer.type)
    return is_row_major(type) or isinstance(type.layout, ir.StridedLayoutAttr)


def layout(check: Checker, buffer: ir.Value) -> list[Term]:
    """The offset and the strides."""
    type, shape = ir.MemRefType(buffer.type), check.shape(buffer)
    if is_row_major(type):
        return [Term(0), *(elements(*shape[axis + 1 :]) for axis in range(type.rank))]
    base = ir.MemRefType.get([], type.element_type, memory_space=type.memory_space)
    types = [base, *[ir.IndexType.get()] * (1 + 2 * type.rank)]
    _, offset, *rest = insert(check.writer().before, "memref.extract_strided_metadata", [buffer], *types).results
    pairs = zip(_static_layout(buffer), [offset, *rest[type.rank :]], strict=True)
    return check.terms([value if number is None else number for number, value in pairs])


def _ends(offset: Term, shape: list[Term], strides: list[Term]) -> tuple[Term, Term]:
    """The least and greatest position of an element, if there is one."""
    spans = [(size - 1) * stride for size, stride in zip(shape, strides, strict=True)]
    first, last = (total([offset, *(pick(span, Term(0)) for span in spans)]) for pick in (least, greatest))
    return first, last


def cast(check: Checker, op: ir.Operation) -> None:
    sizes.cast(check, op)
    if not is_ranked(op.result) or not _is_strided(op.result):
        return
    source, type = sizes.ranked(op.operands[0]), ir.MemRefType(op.result.type)
    if not is_ranked(source):
        size, stride = ir.ShapedType.get_dynamic_size(), ir.ShapedType.get_dynamic_stride_or_offset()
        free = ir.StridedLayoutAttr.get(stride, [stride] * type.rank)
        loose = ir.MemRefType.get([size] * type.rank, type.element_type, free, type.memory_space)
        source = check.writer().op("memref.cast", [source], loose)
    if len(static_shape(source)) != type.rank or not _is_strided(source):
        return
    shape, wanted = check.shape(source), [None if n is None else Term(n) for n in _static_layout(op.result)]
    if is_row_major(type):
        wanted[1:] = (elements(*shape[axis + 1 :]) for axis in range(type.rank))
    if any(term is not None for term in wanted):
        # A stride does not matter along an axis of one element.
        for actual, term, length in zip(layout(check, source), wanted, [Term(2), *shape], strict=True):
            if term is not None:
                check.equal(actual, term, unless=[-length + 1, *(-other for other in shape)])


def collapse(check: Checker, op: ir.Operation) -> None:
    """The axes that become one must lie one after the other."""
    sizes.collapse(check, op)
    source = op.operands[0]
    if is_row_major(ir.MemRefType(source.type)) or not _is_strided(source):
        return
    shape, strides = check.shape(source), layout(check, source)[1:]
    for group in groups(op):
        for outer, inner in combinations([axis for axis in group if shape[axis] != Term(1)], 2):
            span = strides[inner] * elements(*shape[outer + 1 : inner + 1])
            # Upstream's lowering takes the inner stride even if that axis has one element. Ours does not.
            units = [-shape[axis] + 1 for axis in (outer, inner)[: 1 + check.builtin]]
            check.equal(strides[outer], span, unless=[*units, *(-size for size in shape)])


def reinterpretation(check: Checker, op: ir.Operation) -> None:
    """Its offset counts from the start of the allocation, all of which it may see."""
    (offset,), shape, strides = map(check.terms, window(op))
    check.possible(shape)
    source = origin(op.operands[0])
    if not is_ranked(source) or not _is_strided(source):
        return
    whole, (start, *steps) = check.shape(source), layout(check, source)
    low, high = _ends(start, whole, steps)
    if is_row_major(ir.MemRefType(source.type)):
        low, high = Term(0), elements(*whole) - 1
    first, last = _ends(offset, shape, strides)
    check.require(SIZES, [first - low, high - last, *(size - 1 for size in whole)], unless=[-size for size in shape])


def view(check: Checker, op: ir.Operation) -> None:
    sizes.allocation(check, op)
    (shift,), (whole,) = check.terms([op.operands[1]]), check.shape(op.operands[0])
    length = elements(*shapes.allocated(check, op)) * byte_size(element(op.result.type))
    check.require(SIZES, [shift, whole - shift - length], unless=[-length])
    alignment(check, op)


def alignment(check: Checker, op: ir.Operation) -> None:
    """An element that is a vector is moved by instructions that trap unless it is aligned."""
    type, writer = element(op.result.type), check.writer()
    if not isinstance(type, ir.VectorType) or not type.rank:
        return
    source, row = op.operands[0], byte_size(ir.VectorType.get(type.shape[-1:], type.element_type))
    if (allocation := producer(source)) is not None and allocation.name.startswith("memref.alloc"):
        old = integer(allocation, "alignment") if "alignment" in allocation.attributes else 1
        allocation.attributes["alignment"] = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), max(old, row))
    start = writer.op("memref.extract_aligned_pointer_as_index", [source], ir.IndexType.get())
    rest = writer.arith("andi", writer.arith("addi", start, *operands(op)[1:2]), min(row, check.vector_bits // 8) - 1)
    writer.insist(writer.compare(rest, "eq", 0), check.message("vectors are not aligned in "))
