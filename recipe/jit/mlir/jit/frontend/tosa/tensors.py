"""Write linalg and tensor ops, at the current insertion point and location.

A `Tensor` carries its sizes, so nothing has to trace a size back through the ops that came before.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from mlir import ir

from .scalars import Number, Scalar, constant, emit, integer, signless

Size: TypeAlias = "int | Scalar"
Axes: TypeAlias = "Sequence[int | ir.AffineExpr | None]"
"""What indexes each axis of an operand: a loop, an expression of loops, or nothing if the axis has one element."""


@dataclass(frozen=True, eq=False)
class Tensor:
    value: ir.Value
    sizes: Sequence[Size]
    element: ir.Type

    @property
    def rank(self) -> int:
        return len(self.sizes)

    def __getitem__(self, indices: Sequence[Size]) -> Scalar:
        operands = [self.value, *(index(each).value for each in indices)]
        return Scalar(emit("tensor.extract", operands, signless(self.element)), self.element)


def index(size: Size) -> Scalar:
    return size if isinstance(size, Scalar) else constant(size, ir.IndexType.get())


def position(loop: int) -> Scalar:
    """In the body of a linalg op."""
    type = ir.IndexType.get()
    return Scalar(emit("linalg.index", [], type, dim=ir.IntegerAttr.get(integer(64), loop)), type)


def _numbers(sizes: Sequence[Size]) -> list[int]:
    if any(isinstance(size, int) and size >= 1 << 63 for size in sizes):
        raise OverflowError("a size does not fit in 64 bits")
    return [size if isinstance(size, int) else ir.ShapedType.get_dynamic_size() for size in sizes]


def _values(sizes: Sequence[Size]) -> list[ir.Value]:
    return [size.value for size in sizes if isinstance(size, Scalar)]


def tensor_type(sizes: Sequence[Size], element: ir.Type) -> ir.Type:
    return ir.RankedTensorType.get(_numbers(sizes), signless(element))


def empty(sizes: Sequence[Size], element: ir.Type) -> Tensor:
    return Tensor(emit("tensor.empty", _values(sizes), tensor_type(sizes, element)), sizes, element)


def cast(x: Tensor, sizes: Sequence[Size]) -> Tensor:
    """The sizes must have been checked to equal those of `x`."""
    # Upstream would move a tensor.cast up through the ops that make `x`, which then overrun before the check.
    if x.value.type != tensor_type(sizes, x.element):
        return sliced(x, [0] * x.rank, sizes)
    return Tensor(x.value, sizes, x.element)


def _map(loops: int, axes: Axes) -> ir.Attribute:
    results = (
        ir.AffineConstantExpr.get(0) if axis is None else ir.AffineDimExpr.get(axis) if isinstance(axis, int) else axis
        for axis in axes
    )
    return ir.AffineMapAttr.get(ir.AffineMap.get(loops, 0, list(results)))


def nest(
    inputs: Sequence[tuple[Tensor, Axes]],
    outputs: Sequence[Tensor],
    body: Callable[..., Sequence[Scalar]],
    reduced: Sequence[int] = (),
) -> list[Tensor]:
    """A linalg.generic. The loops that are not `reduced` run along the axes of the outputs, in order."""
    loops = range(outputs[0].rank + len(reduced))
    operands = [*inputs, *((output, [loop for loop in loops if loop not in reduced]) for output in outputs)]
    kinds = (f"#linalg.iterator_type<{'reduction' if loop in reduced else 'parallel'}>" for loop in loops)
    attributes: dict[str, ir.Attribute] = {
        "indexing_maps": ir.ArrayAttr.get([_map(len(loops), axes) for _, axes in operands]),
        "iterator_types": ir.Attribute.parse(f"[{', '.join(kinds)}]"),
        "operandSegmentSizes": ir.DenseI32ArrayAttr.get([len(inputs), len(outputs)]),
    }
    types = [output.value.type for output in outputs]
    op = ir.Operation.create("linalg.generic", types, [x.value for x, _ in operands], attributes, regions=1)
    elements = [x.element for x, _ in operands]
    block = op.regions[0].blocks.append(*map(signless, elements))
    with ir.InsertionPoint(block):
        results = body(*map(Scalar, block.arguments, elements))
        ir.Operation.create("linalg.yield", [], [result.value for result in results])
    return [Tensor(value, output.sizes, output.element) for value, output in zip(op.results, outputs, strict=True)]


def compute(
    sizes: Sequence[Size], element: ir.Type, body: Callable[..., Scalar], *inputs: tuple[Tensor, Axes]
) -> Tensor:
    """`body` takes an element of each input, and its result is converted to `element`."""
    return nest(inputs, [empty(sizes, element)], lambda *items: [body(*items[:-1]).to(element)])[0]


def each(x: Tensor, element: ir.Type, body: Callable[[Scalar], Scalar]) -> Tensor:
    return compute(x.sizes, element, body, (x, range(x.rank)))


def converted(x: Tensor, element: ir.Type) -> Tensor:
    return x if x.element == element else each(x, element, lambda a: a)


def transposed(x: Tensor, axes: Sequence[int]) -> Tensor:
    sizes = [x.sizes[axis] for axis in axes]
    return compute(sizes, x.element, lambda a: a, (x, [axes.index(axis) for axis in range(x.rank)]))


def filled(sizes: Sequence[Size], element: ir.Type, number: float) -> Tensor:
    value, target = constant(number, element).value, empty(sizes, element).value
    segments = ir.DenseI32ArrayAttr.get([1, 1])
    op = ir.Operation.create(
        "linalg.fill", [target.type], [value, target], {"operandSegmentSizes": segments}, regions=1
    )
    block = op.regions[0].blocks.append(value.type, value.type)
    ir.Operation.create("linalg.yield", [], [block.arguments[0]], ip=ir.InsertionPoint(block))
    return Tensor(op.result, sizes, element)


def fold(start: Tensor, reduced: Sequence[int], step: Callable[..., Scalar], *inputs: tuple[Tensor, Axes]) -> Tensor:
    """`step` takes an element of each input, and then the result so far."""
    return nest(inputs, [start], lambda *items: [step(*items)], reduced)[0]


def _lists(tensors: Sequence[Tensor], **lists: Sequence[Size]) -> tuple[list[ir.Value], dict[str, ir.Attribute]]:
    """The operands and attributes of an op that takes lists of static and dynamic numbers."""
    groups = [*([x.value] for x in tensors), *map(_values, lists.values())]
    attributes: dict[str, ir.Attribute] = {"operandSegmentSizes": ir.DenseI32ArrayAttr.get(list(map(len, groups)))}
    attributes |= {f"static_{name}": ir.DenseI64ArrayAttr.get(_numbers(sizes)) for name, sizes in lists.items()}
    return [value for group in groups for value in group], attributes


def sliced(x: Tensor, offsets: Sequence[Size], sizes: Sequence[Size]) -> Tensor:
    operands, attributes = _lists([x], offsets=offsets, sizes=sizes, strides=[1] * x.rank)
    return Tensor(emit("tensor.extract_slice", operands, tensor_type(sizes, x.element), **attributes), sizes, x.element)


def inserted(part: Tensor, whole: Tensor, offsets: Sequence[Size]) -> Tensor:
    operands, attributes = _lists([part, whole], offsets=offsets, sizes=part.sizes, strides=[1] * part.rank)
    return Tensor(emit("tensor.insert_slice", operands, whole.value.type, **attributes), whole.sizes, whole.element)


def padded(x: Tensor, low: Sequence[Size], high: Sequence[Size], number: Number) -> Tensor:
    if all(amount == 0 for amount in (*low, *high)):
        return x
    value = number if isinstance(number, Scalar) else constant(number, x.element)
    sizes = [size + (before + after) for size, before, after in zip(x.sizes, low, high, strict=True)]
    operands, attributes = _lists([x], low=low, high=high)
    op = ir.Operation.create("tensor.pad", [tensor_type(sizes, x.element)], operands, attributes, regions=1)
    block = op.regions[0].blocks.append(*[ir.IndexType.get()] * x.rank)
    ir.Operation.create("tensor.yield", [], [value.value], ip=ir.InsertionPoint(block))
    return Tensor(op.result, sizes, x.element)


def _reassociation(counts: Sequence[int]) -> ir.Attribute:
    axes = iter(range(sum(counts)))
    return ir.Attribute.parse(str([[next(axes) for _ in range(count)] for count in counts]))


def collapsed(x: Tensor, counts: Sequence[int], sizes: Sequence[Size]) -> Tensor:
    """Axis n of the result is made of `counts[n]` axes."""
    if len(sizes) == x.rank:
        return x
    type = tensor_type(sizes, x.element)
    return Tensor(
        emit("tensor.collapse_shape", [x.value], type, reassociation=_reassociation(counts)), sizes, x.element
    )


def expanded(x: Tensor, counts: Sequence[int], sizes: Sequence[Size]) -> Tensor:
    """Axis n becomes `counts[n]` axes."""
    if len(sizes) == x.rank:
        return x
    attributes = {
        "reassociation": _reassociation(counts),
        "static_output_shape": ir.DenseI64ArrayAttr.get(_numbers(sizes)),
    }
    value = emit("tensor.expand_shape", [x.value, *_values(sizes)], tensor_type(sizes, x.element), **attributes)
    return Tensor(value, sizes, x.element)
