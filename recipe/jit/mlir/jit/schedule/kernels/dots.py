"""Add to each i32 lane the products of its four bytes of `left` and its four signed bytes of `right`.

The left bytes are unsigned, except for the ways in OFFSET. Each way is exact: x86's pmaddubsw would be faster than
pmaddwd, but it saturates.
"""

from collections.abc import Callable

from ...core import versions
from .code import Code, vector

Dot = Callable[[Code, int, str, str, str], str]
"""Takes the number of lanes, the sums, and the two operands as vectors of bytes."""

X86 = ("vpdpbusd", "pmaddwd")
OFFSET = ("sdot",)
"""These want each left byte less 128, so the sums of a row of zeros must be taken from those of every row."""


def _intrinsic(code: Code, name: str, result: str, *operands: tuple[str, str]) -> str:
    values, types = (", ".join(each) for each in zip(*operands, strict=True))
    return code.op(f'llvm.call_intrinsic "llvm.{name}"({values}) : ({types}) -> {result}')


def _vpdpbusd(code: Code, lanes: int, sums: str, left: str, right: str) -> str:
    words, narrow = vector(lanes, "i32"), vector(4 * lanes, "i8")
    taken = narrow if versions.llvm() >= 22 else words
    factors = ((code.cast("bitcast", value, narrow, taken), taken) for value in (left, right))
    return _intrinsic(code, f"x86.avx512.vpdpbusd.{32 * lanes}", words, (sums, words), *factors)


def _sdot(code: Code, lanes: int, sums: str, left: str, right: str) -> str:
    words, narrow = vector(lanes, "i32"), vector(4 * lanes, "i8")
    return _intrinsic(code, "aarch64.neon.sdot", words, (sums, words), (left, narrow), (right, narrow))


def _pairs(code: Code, lanes: int, left: str, right: str) -> list[tuple[str, str]]:
    """The even bytes of both as i16, and the odd ones."""
    type = vector(2 * lanes, "i16")
    left, right = (code.cast("bitcast", value, vector(4 * lanes, "i8"), type) for value in (left, right))

    def shifted(name: str, value: str) -> str:
        return code.binary(name, value, code.filled(8, type), type)

    even = shifted("lshr", shifted("shl", left)), shifted("ashr", shifted("shl", right))
    return [even, (shifted("lshr", left), shifted("ashr", right))]


def _add_pairs(code: Code, lanes: int, sums: str, a: str, b: str) -> str:
    name = {4: "sse2.pmadd.wd", 8: "avx2.pmadd.wd", 16: "avx512.pmaddw.d.512"}[lanes]
    words, type = vector(lanes, "i32"), vector(2 * lanes, "i16")
    return code.binary("add", sums, _intrinsic(code, f"x86.{name}", words, (a, type), (b, type)), words)


def _pmaddwd(code: Code, lanes: int, sums: str, left: str, right: str) -> str:
    for a, b in _pairs(code, lanes, left, right):
        sums = _add_pairs(code, lanes, sums, a, b)
    return sums


def of_bytes_in_words(code: Code, lanes: int, sums: str, left: str, right: str) -> str:
    """For x86, whose product of i32 is slow. Each lane has one byte, widened, so its low half has all of it."""
    words, type = vector(lanes, "i32"), vector(2 * lanes, "i16")
    low = code.binary("and", right, code.filled(0xFFFF, words), words)
    return _add_pairs(code, lanes, sums, *(code.cast("bitcast", value, words, type) for value in (left, low)))


def _sadalp(code: Code, lanes: int, sums: str, left: str, right: str) -> str:
    words, type = vector(lanes, "i32"), vector(2 * lanes, "i16")
    for a, b in _pairs(code, lanes, left, right):
        products = code.binary("mul", a, b, type), type
        sums = code.binary("add", sums, _intrinsic(code, "aarch64.neon.saddlp", words, products), words)
    return sums


DOTS: dict[str, Dot] = {"vpdpbusd": _vpdpbusd, "pmaddwd": _pmaddwd, "sdot": _sdot, "sadalp": _sadalp}
