"""A kernel with its operands in memory: their strides along its loops, and the parameters that those need."""

from collections.abc import Sequence
from dataclasses import dataclass

from mlir import ir

from ...core.editing import insert, splice
from ...core.indices import constant
from ...core.signature import extents, is_row_major
from ...core.structured import Index, plain, shape_of
from ...core.terms import element, integer
from .code import POINTER
from .description import Kernel
from .numbers import Number, product, total
from .operands import Axis, Operand


class Parameters:
    """What a kernel's function takes. The arguments are computed before `op`."""

    def __init__(self, op: ir.Operation) -> None:
        self._op = op
        self.values: list[ir.Value] = []

    def add(self, value: ir.Value) -> str:
        self.values.append(value)
        return f"%p{len(self.values) - 1}"

    def _word(self, index: ir.Value) -> ir.Value:
        return insert(self._op, "arith.index_cast", [index], integer(64)).result

    def number(self, index: ir.Value) -> Number:
        return Number.of(self.add(self._word(index)))

    def size(self, buffer: ir.Value, axis: int) -> Number:
        if (size := extents(ir.ShapedType(buffer.type))[axis]) is not None:
            return Number.of(size)
        return self.number(
            insert(self._op, "memref.dim", [buffer, constant(self._op, axis)], ir.IndexType.get()).result
        )

    def _layout(self, buffer: ir.Value) -> list[ir.Value]:
        """The offset, the sizes and the strides."""
        type = ir.MemRefType(buffer.type)
        base = ir.MemRefType.get([], type.element_type, memory_space=type.memory_space)
        indices = [ir.IndexType.get()] * (1 + 2 * type.rank)
        return list[ir.Value](insert(self._op, "memref.extract_strided_metadata", [buffer], base, *indices).results)[1:]

    def pointer(self, buffer: ir.Value) -> str:
        type, op, pointer = ir.MemRefType(buffer.type), self._op, ir.Type.parse(POINTER)
        address = insert(op, "memref.extract_aligned_pointer_as_index", [buffer], ir.IndexType.get()).result
        base: ir.Value = insert(op, "llvm.inttoptr", [self._word(address)], pointer).result
        if type.get_strides_and_offset()[1]:
            text = f"llvm.getelementptr %base[%offset] : ({POINTER}, i64) -> {POINTER}, {type.element_type}"
            (base,) = splice(op, text, base=base, offset=self._word(self._layout(buffer)[0]))
        return self.add(base)

    def strides(self, buffer: ir.Value, sizes: Sequence[Number | None]) -> list[Number]:
        """`sizes` has what is known of its axes, by which loops that follow one another in memory are seen to."""
        type = ir.MemRefType(buffer.type)
        if is_row_major(type):
            inner = [
                self.size(buffer, axis) if size is None or not type.is_dynamic_dim(axis) else size
                for axis, size in list(enumerate(sizes))[1:]
            ]
            return [product(inner[axis:]) for axis in range(type.rank)]
        dynamic = ir.ShapedType.get_dynamic_stride_or_offset()
        return [
            self.number(self._layout(buffer)[axis - type.rank]) if stride == dynamic else Number.of(stride)
            for axis, stride in enumerate(type.get_strides_and_offset()[0])
        ]

    def along(self, buffer: ir.Value, indices: Sequence[Index], sizes: Sequence[Number]) -> list[tuple[Number, Number]]:
        """The size of each loop, and its stride in a buffer that is read at `indices`."""
        strides = self.strides(buffer, [None if (loop := plain(index)) is None else sizes[loop] for index in indices])
        pairs = list(zip(strides, indices, strict=True))
        return [(size, total(step * at.get(loop, 0) for step, at in pairs)) for loop, size in enumerate(sizes)]

    def operand(self, buffer: ir.Value, loops: Sequence[tuple[Number, Number]], cut: int) -> Operand:
        """The loops before `cut` are rows, and the others columns."""
        return Operand(self.pointer(buffer), str(element(buffer.type)), Axis(loops[:cut]), Axis(loops[cut:]))


@dataclass
class Sum:
    """One loop over terms, with the strides of both operands."""

    size: Number
    left: Number
    right: Number


class Nest:
    def __init__(self, kernel: Kernel, given: Parameters, left: ir.Value, right: ir.Value, sizes: list[Number]) -> None:
        self.kernel, column = kernel, kernel.column
        # The rows of a depthwise tile share their loads, so they lie along one line of the image.
        outer = max(kernel.batches, column - 1) if kernel.lanewise else kernel.batches
        self.batches, self.rows, self.columns = product(sizes[:outer]), product(sizes[outer:column]), sizes[column]

        turns = [sizes[loop] for loop in kernel.sums]
        if kernel.group > 1:  # both operands are padded to whole groups
            turns[-1] = given.size(right, kernel.batches + len(turns))
        loops = given.along(left, [dict(index) for index in kernel.indices], [*sizes[:-1], turns[-1] * kernel.group])
        self.left = given.operand(left, loops[: column + 1], column)
        steps = given.strides(right, [*sizes[: kernel.batches], None, *turns, None, None][: len(shape_of(right))])
        batches, (panel, *inner) = steps[: kernel.batches], steps[kernel.batches :]
        rows = zip(sizes[:column], [*batches, *[Number.of(0)] * kernel.rows], strict=True)
        panels = given.size(right, kernel.batches), panel
        self.right = given.operand(right, [*rows, panels, (Number.of(kernel.width), inner[len(turns)])], column)
        self.in_group = loops[-1][1], inner[-1]
        """The strides of the two operands between the terms of a group."""

        self.sums: list[Sum] = []
        for loop, size, stride in zip(kernel.sums, turns, inner, strict=False):
            self._add(Sum(size, loops[loop][1] * (kernel.group if loop == kernel.sums[-1] else 1), stride))
        self.depth = product(turns)

    def _add(self, new: Sum) -> None:
        if self.sums and new.size == 1:
            return
        if self.sums:
            last = self.sums[-1]
            if last.size == 1 or (last.left == new.left * new.size and last.right == new.right * new.size):
                new.size *= self.sums.pop().size
        self.sums.append(new)
