"""A kernel multiplies bytes as they are stored. These are the terms that make up for their zero points.

The sum of (a - x)(b - y) is that of ab, less x times the sum of b, less y times the sum of (a - x).
"""

from collections.abc import Mapping
from dataclasses import dataclass

from mlir import ir

from ..core.editing import splice
from ..core.structured import maps_of, traits
from ..core.terms import Term, element
from ..frontend.precision import generics
from .packing import Part, Size, Writer
from .quantized import Bytes
from .recognition import Contraction


def _sum(
    op: ir.Operation, value: ir.Value, at: list[str], kept: Mapping[int, Size], summed: Mapping[int, Size]
) -> ir.Value:
    """As i32. Both mappings have the sizes of loops, and `at` indexes `value` by those."""
    writer, narrow = Writer(op, "i32"), str(element(value.type))
    start = writer.zeros(list(kept.values()))
    window = writer.empty(list(summed.values()))  # only gives the loops their sizes
    term = "%a" if narrow == "i32" else "%wide"
    text = f"""linalg.generic {traits([*kept, *summed], list(summed), at, list(summed), list(kept))}
        ins(%x, %window : {value.type}, {window.type}) outs(%start : {start.type}) {{
      ^bb0(%a: {narrow}, %unused: i32, %so_far: i32):
        {f"%wide = arith.extsi %a : {narrow} to i32" * (narrow != "i32")}
        %sum = arith.addi %so_far, {term} : i32
        linalg.yield %sum : i32
      }} -> {start.type}"""
    return splice(op, text, x=value, window=window, start=start)[0]


def column_totals(op: ir.Operation, packed: ir.Value, batches: int, sums: int, columns: Size) -> ir.Value:
    """For each batch and column of a packed operand."""
    writer = Writer(op, "i32")
    sizes = dict(enumerate(writer.sizes(packed)))
    kept = {axis: sizes[axis] for axis in (*range(batches + 1), batches + sums + 1)}
    summed = {axis: size for axis, size in sizes.items() if axis not in kept}
    totals = _sum(op, packed, [f"d{axis}" for axis in sizes], kept, summed)
    return writer.slice(writer.join(totals, batches), batches, 0, columns)


@dataclass
class Offsets:
    left: Bytes | None
    right: Bytes | None
    grouped: bool
    """Then the left bytes are taken as unsigned, and the right ones as signed."""

    @property
    def flips(self) -> bool:
        return self.grouped and self.right is not None and not self.right.signed

    @property
    def _raised(self) -> int:
        return 128 * (self.grouped and self.left is not None and bool(self.left.signed))

    @property
    def of_left(self) -> bool:
        return self.left is not None and self.left.zero != -self._raised

    @property
    def of_right(self) -> bool:
        return self.right is not None and self.right.zero != 128 * self.flips

    def for_columns(self, op: ir.Operation, totals: ir.Value) -> ir.Value:
        assert self.left is not None
        return _times_minus(op, totals, self.left.point(op, self._raised))

    def for_rows(self, op: ir.Operation, found: Contraction, centred: ir.Value, sizes: Mapping[int, Size]) -> Part:
        assert self.right is not None
        kept, summed = ({loop: sizes[loop] for loop in loops} for loops in (found.batch + found.rows, found.reduced))
        at = [str(result) for result in maps_of(op)[found.left.position].results]
        totals = _sum(op, centred, at, kept, summed)
        return Part(_times_minus(op, totals, self.right.point(op, -128 * self.flips)), list(kept))


def _times_minus(op: ir.Operation, totals: ir.Value, zero: Term) -> ir.Value:
    return generics.generic(op, [totals], generics.empty(op, totals, "i32"), lambda x, _: -x * zero).result
