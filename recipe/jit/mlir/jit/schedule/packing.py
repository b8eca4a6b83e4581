"""Rearrange the operands of a contraction for its kernel, and the kernel's result for the contraction's users."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from mlir import ir

from ..core.editing import body, children, insert, producer, splice
from ..core.indices import dynamic_sizes
from ..core.signature import extents
from ..core.structured import copy, shaped, structure, traits
from ..frontend.precision import generics

Size: TypeAlias = "int | ir.Value"


class Part(NamedTuple):
    """A term of a contraction's result."""

    value: ir.Value
    loops: list[int]


class Writer:
    """Writes ops on tensors of one element type, before an op."""

    def __init__(self, op: ir.Operation, element: str) -> None:
        self.op, self.element = op, element

    def sizes(self, value: ir.Value) -> list[Size]:
        dynamic = iter(dynamic_sizes(self.op, value))
        return [next(dynamic) if size is None else size for size in extents(ir.ShapedType(value.type))]

    def compute(self, formula: str, n: Size) -> Size:
        """An affine expression of `n`."""
        if not isinstance(n, int):
            return splice(self.op, f"affine.apply affine_map<()[n] -> ({formula})>()[%n]", n=n)[0]
        # The parser folds it.
        folded = ir.Attribute.parse(f"affine_map<() -> ({formula.replace('n', str(n))})>")
        return ir.AffineConstantExpr(ir.AffineMapAttr(folded).value.results[0]).value

    def type(self, sizes: Sequence[Size]) -> str:
        return shaped("tensor", [size if isinstance(size, int) else None for size in sizes], self.element)

    def write(self, text: str, lists: dict[str, Sequence[Size]], **values: ir.Value) -> ir.Value:
        """In `text`, `$name` stands for a list of sizes in brackets."""
        for name, sizes in lists.items():
            values |= {f"{name}{n}": size for n, size in enumerate(sizes) if not isinstance(size, int)}
            words = (str(size) if isinstance(size, int) else f"%{name}{n}" for n, size in enumerate(sizes))
            text = text.replace(f"${name}", f"[{', '.join(words)}]")
        return splice(self.op, text, **values)[0]

    def empty(self, sizes: Sequence[Size]) -> ir.Value:
        dynamic = [size for size in sizes if not isinstance(size, int)]
        return insert(self.op, "tensor.empty", dynamic, ir.Type.parse(self.type(sizes))).result

    def zeros(self, sizes: Sequence[Size]) -> ir.Value:
        return generics.generic(self.op, [], self.empty(sizes), lambda old: old.like(0)).result

    def contract(self, reduced: Sequence[int], *operands: tuple[ir.Value, Sequence[int | str]]) -> ir.Value:
        """Adds products of the first two operands to the third. Each comes with its indices, as `traits` takes them."""
        (x, y, start), axes = zip(*operands, strict=True)
        element, kind = self.element, self.element[0]
        text = f"""linalg.generic {traits([*axes[2], *reduced], reduced, *axes)}
            ins(%x, %y : {x.type}, {y.type}) outs(%start : {start.type}) {{
          ^bb0(%a: {element}, %b: {element}, %c: {element}):
            %product = arith.mul{kind} %a, %b : {element}
            %sum = arith.add{kind} %c, %product : {element}
            linalg.yield %sum : {element}
          }} -> {start.type}"""
        return splice(self.op, text, x=x, y=y, start=start)[0]

    def transpose(self, value: ir.Value, axes: list[int], target: ir.Value | None = None) -> ir.Value:
        if target is None:
            if axes == sorted(axes):
                return value
            sizes = self.sizes(value)
            target = self.empty([sizes[axis] for axis in axes])
        return copy(self.op, value, target, axes)

    def slice(self, value: ir.Value, axis: int, start: Size, size: Size) -> ir.Value:
        lists = self._window(value, axis, start, size)
        text = f"tensor.extract_slice %x $offsets $sizes $steps : {value.type} to {self.type(lists['sizes'])}"
        return self.write(text, lists, x=value)

    def put(self, part: ir.Value, whole: ir.Value, axis: int, start: Size, size: Size) -> ir.Value:
        text = f"tensor.insert_slice %x into %y $offsets $sizes $steps : {part.type} into {whole.type}"
        return self.write(text, self._window(whole, axis, start, size), x=part, y=whole)

    def _window(self, value: ir.Value, axis: int, start: Size, size: Size) -> dict[str, Sequence[Size]]:
        sizes = self.sizes(value)
        offsets: list[Size] = [0] * len(sizes)
        offsets[axis], sizes[axis] = start, size
        return {"offsets": offsets, "sizes": sizes, "steps": [1] * len(sizes)}

    def surround(self, value: ir.Value, lows: Sequence[Size], highs: Sequence[Size], *sizes: Size) -> ir.Value:
        """With zeros. `sizes` are the result's, which are needed if they are dynamic."""
        shape = ir.ShapedType(value.type).shape
        sizes = sizes or tuple(
            sum(n for n in each if isinstance(n, int)) for each in zip(shape, lows, highs, strict=True)
        )
        text = f"""%zero = arith.constant {"0" if self.element[0] == "i" else "0.0"} : {self.element}
          tensor.pad %x low$lows high$highs {{
          ^bb0({", ".join(f"%i{n}: index" for n in range(len(shape)))}):
            tensor.yield %zero : {self.element}
          }} : {value.type} to {self.type(sizes)}"""
        return self.write(text, {"lows": lows, "highs": highs}, x=value)

    def pad(self, value: ir.Value, axis: int, amount: Size, size: Size) -> ir.Value:
        """At the end of an axis, which then has `size`."""
        lists = self._window(value, axis, amount, size)
        return self.surround(value, [0] * len(lists["sizes"]), lists["offsets"], *lists["sizes"])

    def round_up(self, value: ir.Value, axis: int, unit: int) -> tuple[ir.Value, Size]:
        """Pads an axis to a multiple of `unit`. Also gives which multiple."""
        size = self.sizes(value)[axis]
        count = self.compute(f"n ceildiv {unit}", size)
        if unit == 1 or (isinstance(size, int) and not size % unit):
            return value, count
        return self.pad(
            value, axis, self.compute(f"(0 - n) mod {unit}", size), self.compute(f"n * {unit}", count)
        ), count

    def reshape(self, value: ir.Value, sizes: Sequence[Size]) -> ir.Value:
        """Of static sizes, and at least one axis."""
        old = ir.ShapedType(value.type).shape
        if old == list(sizes):
            return value
        flat = self.type([math.prod(old)])
        if len(old) > 1:
            value = self.write(
                f"tensor.collapse_shape %x {[[*range(len(old))]]} : {value.type} into {flat}", {}, x=value
            )
        text = f"tensor.expand_shape %x {[[*range(len(sizes))]]} output_shape $sizes : {flat} into {self.type(sizes)}"
        return self.write(text, {"sizes": sizes}, x=value)

    def cut(self, value: ir.Value, axis: int, count: Size, width: int) -> ir.Value:
        """Makes two axes of one."""
        sizes = self.sizes(value)
        groups = [[n] if n < axis else [n, n + 1] if n == axis else [n + 1] for n in range(len(sizes))]
        sizes[axis : axis + 1] = count, width
        text = f"tensor.expand_shape %x {groups} output_shape $sizes : {value.type} into {self.type(sizes)}"
        return self.write(text, {"sizes": sizes}, x=value)

    def join(self, value: ir.Value, axis: int) -> ir.Value:
        """Makes one axis of the last two, of which `axis` is the first."""
        *outer, count, width = self.sizes(value)
        groups, size = [*([n] for n in range(axis)), [axis, axis + 1]], self.compute(f"n * {width}", count)
        return self.write(
            f"tensor.collapse_shape %x {groups} : {value.type} into {self.type([*outer, size])}", {}, x=value
        )

    def panels(self, value: ir.Value, axis: int, width: int, axes: list[int]) -> ir.Value:
        """Cuts an axis into panels, and puts the axes that there then are in the order `axes`."""
        sizes = self.sizes(value)
        columns, count = sizes[axis], self.compute(f"n ceildiv {width}", sizes[axis])
        if isinstance(columns, int) and not columns % width:
            return self.transpose(self.cut(value, axis, count, width), axes)

        # Only the last panel is padded, which saves a copy of all the others.
        sizes[axis : axis + 1] = count, width
        packed, along = self.empty([sizes[n] for n in axes]), axes.index(axis)
        full = self.compute(f"n floordiv {width}", columns)
        last = self.compute(f"n ceildiv {width} - n floordiv {width}", columns)  # 0 or 1
        covered, padded = (self.compute(f"n * {width}", number) for number in (full, last))
        rest, amount = self.compute(f"n mod {width}", columns), self.compute(f"(0 - n) mod {width}", columns)
        parts = [(self.pad(self.slice(value, axis, covered, rest), axis, amount, padded), full, last)]
        if not isinstance(full, int) or full:
            parts.append((self.slice(value, axis, 0, covered), 0, full))
        for flat, start, number in parts:
            target = self.slice(packed, along, start, number)
            part = self.transpose(self.cut(flat, axis, number, width), axes, target)
            packed = self.put(part, packed, along, start, number)
        return packed

    def finish(self, parts: list[Part], start: ir.Value, output: list[int]) -> ir.Value:
        """Adds the parts, and the op's initial value, whose axes are the loops `output`."""
        parts = parts if is_zero(start) else [*parts, Part(start, output)]
        numbers, element, add = range(len(parts)), self.element, "addi" if self.element == "i32" else "addf"
        sums = (f"%s{n} = arith.{add} %s{n - 1}, %e{n} : {element}" for n in numbers[1:])
        empty = self.empty(self.sizes(start))
        text = f"""linalg.generic {traits(output, [], *(part.loops for part in parts), output)}
            ins({", ".join(f"%x{n}" for n in numbers)} : {", ".join(str(part.value.type) for part in parts)})
            outs(%empty : {empty.type}) {{
          ^bb0(%s0: {element}, {"".join(f"%e{n}: {element}, " for n in numbers[1:])}%old: {element}):
            {" ".join(sums)}
            linalg.yield %s{numbers[-1]} : {element}
          }} -> {empty.type}"""
        return splice(self.op, text, empty=empty, **{f"x{n}": part.value for n, part in enumerate(parts)})[0]


def is_zero(value: ir.Value) -> bool:
    op = producer(value)
    if op is None:
        return False
    if op.name in ("tensor.splat", "tensor.cast"):
        return is_zero(op.operands[0])
    if op.name == "arith.constant":
        constant = op.attributes["value"]
        if isinstance(constant, ir.DenseElementsAttr) and constant.is_splat:
            constant = constant.get_splat_value()
        return isinstance(constant, ir.FloatAttr | ir.IntegerAttr) and constant.value == 0
    if op.name != "linalg.generic" or len(op.results) != 1 or len(children(body(op))) != 1:
        return False
    nest, yielded = structure(op), children(body(op))[0].operands[0]
    given: dict[ir.Value, ir.Value] = dict(zip(body(op).arguments, op.operands, strict=True))
    covers = nest is not None and nest.loops(-1) == list(range(nest.count))
    return covers and is_zero(given.get(yielded, yielded))
