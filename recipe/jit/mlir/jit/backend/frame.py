"""The frame: the one block of 64-bit words in which a call's arguments go in and its results come out.

A scalar has two words, which fit a complex number. An array has MLIR's descriptor: the allocation, the data, the
offset, the sizes and the strides. A CSR matrix has three of those, its two sizes and the three arrays' lengths.
"""

import re
from itertools import accumulate

from ..core.signature import Kind, Signature, Type


def words(type: Type) -> int:
    return {Kind.SCALAR: 2, Kind.CSR: 20}.get(type.kind, 3 + 2 * len(type.shape))


def starts(signature: Signature) -> list[int]:
    """The first word of each argument and then of each result, followed by the frame's length."""
    return [0, *accumulate(map(words, signature.arguments + signature.results))]


def fields(type: Type, start: int, result: bool) -> list[tuple[int, str]]:
    """The word and the LLVM type of each value that stands for `type` in the lowered function."""

    def array(rank: int, at: int) -> list[tuple[int, str]]:
        if result:
            return [(at, f"!llvm.struct<(ptr, ptr, i64{f', array<{rank} x i64>' * 2 * bool(rank)})>")]
        return list(enumerate(["!llvm.ptr"] * 2 + ["i64"] * (1 + 2 * rank), at))

    if type.kind is Kind.SCALAR:
        scalar = re.sub(r"complex<(.*)>", r"!llvm.struct<(\1, \1)>", type.element)
        return [(start, f"i{type.bits}" if type.integer else scalar)]
    if type.kind is Kind.CSR:
        arrays = [field for at in allocations(type, start) for field in array(1, at)]
        return [*arrays, (start + 15, "!llvm.struct<(array<2 x i64>, array<3 x i64>)>")]
    return array(len(type.shape), start)


def allocations(type: Type, start: int) -> list[int]:
    """The words that point to allocations."""
    return {Kind.SCALAR: [], Kind.CSR: [start, start + 5, start + 10]}.get(type.kind, [start])
