"""The families of processors that the kernels are written for."""

import ctypes
import platform
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from mlir._mlir_libs import _mlirExecutionEngine


class Tile(NamedTuple):
    """The sums that a kernel keeps in registers. A narrower tile may have more rows."""

    rows: int
    vectors: int


@dataclass(frozen=True)
class Family:
    name: str
    needs: tuple[str, ...]
    """LLVM's names for its features."""
    bits: int
    registers: int
    cache: int
    """The bytes of level-2 cache that a core is likely to have."""
    dot: str
    """The instruction that multiplies bytes and adds the products, from schedule/kernels/dots.py."""
    wide: Tile
    """For sums of f32, f64 and i32, and of f16 and bf16, which are widened to f32."""
    bytes: Tile
    """For sums of 8-bit integers."""
    halves: tuple[str, ...] = ("bf16", "f16")
    """The types of which it widens a vector to f32 without a library."""


_KB = 1 << 10
_AVX2 = ("avx2", "fma", "f16c")
_AVX512 = (*_AVX2, "avx512f", "avx512bw", "avx512dq", "avx512vl")

FAMILIES: Mapping[str, Family] = {
    family.name: family
    for family in (
        Family("AVX-512 VNNI", (*_AVX512, "avx512vnni"), 512, 32, 1024 * _KB, "vpdpbusd", Tile(6, 4), Tile(6, 4)),
        Family("AVX-512", _AVX512, 512, 32, 1024 * _KB, "pmaddwd", Tile(6, 4), Tile(5, 4)),
        Family("AVX-VNNI", (*_AVX2, "avxvnni"), 256, 16, 1024 * _KB, "vpdpbusd", Tile(6, 2), Tile(6, 2)),
        Family("AVX2", _AVX2, 256, 16, 512 * _KB, "pmaddwd", Tile(6, 2), Tile(4, 2)),
        Family("SSE2", ("sse2",), 128, 16, 256 * _KB, "pmaddwd", Tile(4, 2), Tile(4, 2), ("bf16",)),
        Family("NEON dot", ("neon", "dotprod"), 128, 32, 1024 * _KB, "sdot", Tile(5, 4), Tile(4, 4)),
        Family("NEON", ("neon",), 128, 32, 512 * _KB, "sadalp", Tile(5, 4), Tile(4, 4)),
    )
}
"""The best first."""


def family_of(features: Collection[str]) -> Family:
    return next(family for family in FAMILIES.values() if set(family.needs) <= set(features))


@cache
def host(fact: str) -> str:
    """The JIT's own LLVM is asked, so that the schedule and the instructions agree. `fact` is Name or Features."""
    query = ctypes.CDLL(_mlirExecutionEngine.__file__)[f"LLVMGetHostCPU{fact}"]
    query.restype = ctypes.c_char_p
    return str(query().decode())


def host_features() -> set[str]:
    """LLVM lists none of Arm's on macOS, and every 64-bit Arm has NEON."""
    listed = {feature[1:] for feature in host("Features").split(",") if feature.startswith("+")}
    if platform.machine() == "arm64":
        return listed | {"neon", "dotprod"}
    return listed | {"neon"} if platform.machine() == "aarch64" else listed


def host_family() -> Family:
    return family_of(host_features())
