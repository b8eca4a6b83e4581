"""Find the sums of products that a kernel can compute: `result[.., m, n] += left[.., m, k] * right[.., k, n]`.

`left` may be read through sliding windows, which makes a convolution one more such sum. Upstream's inference of
contractions knows no windows, and that of convolutions no factors that are computed, so neither is used.
"""

from dataclasses import dataclass

from mlir import ir

from ..core.editing import body, children
from ..core.structured import Structure, plain, reductions, structure
from ..core.terms import is_sparse
from . import factors
from .factors import Factor

_NARROW = 8  # columns, with fewer of which a depthwise convolution has its channels in the lanes


@dataclass
class Contraction:
    nest: Structure
    left: Factor
    right: Factor
    reduced: list[int]
    """This and the rest are loops."""
    batch: list[int]
    rows: list[int]
    column: int
    lanewise: bool
    """Whether the left operand also runs along the column."""

    def loops(self, operand: int) -> list[int]:
        return [loop for loop in self.nest.loops(operand) if loop is not None]


def _choice(nest: Structure, reduced: list[int], output: list[int], left: Factor, right: Factor) -> Contraction | None:
    packed, indices = [loop for loop in nest.loops(right.position) if loop is not None], nest.indices[left.position]
    if len(set(packed)) != len(nest.shapes[right.position]) or not all(index and -1 not in index for index in indices):
        return None
    read = [loop for index in indices for loop in index or ()]
    if not set(reduced) <= set(read) & set(packed):
        return None
    long = [loop for loop in output if loop in packed and nest.size(loop) != 1]
    columns = [loop for loop in long if loop not in read]
    channels = [loop for loop in long if read.count(loop) == 1 and loop in map(plain, indices) and nest.size(loop)]
    slides = any(len(index or ()) > 1 for index in indices)
    width = (nest.size(columns[-1]) or _NARROW) if columns else 0
    lanewise = slides and bool(channels) and width < min(_NARROW, nest.size(channels[-1]) or 0)
    if not (lanewise or columns):
        return None
    column = (channels if lanewise else columns)[-1]
    batch, rows = [n for n in output if n in packed and n != column], [n for n in output if n not in packed]
    return Contraction(nest, left, right, reduced, batch, rows, column, lanewise)


def choices(op: ir.Operation) -> list[Contraction]:
    """Either operand may be the packed one. The choice whose column lies innermost in the output comes first."""
    nest, reduced = structure(op), reductions(op)
    if not (nest and reduced) or (pair := factors.find(op)) is None or any(0 in shape for shape in nest.shapes):
        return []
    output = [loop for loop in nest.loops(-1) if loop is not None]
    if sorted(output + reduced) != list(range(nest.count)) or len(output) != len(nest.shapes[-1]):
        return []
    if any(map(is_sparse, op.operands)):  # or has any other encoding
        return []
    found = [choice for order in (pair, pair[::-1]) if (choice := _choice(nest, reduced, output, *order))]
    return sorted(found, key=lambda choice: -output.index(choice.column))


def plain_choices(op: ir.Operation) -> list[Contraction]:
    """If `op` is a generic that only multiplies two tensors and adds."""
    is_plain = op.name == "linalg.generic" and (len(op.operands), len(op.results)) == (3, 1)
    return choices(op) if is_plain and len(children(body(op))) == 3 else []
