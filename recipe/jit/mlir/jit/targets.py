"""The vector registers of the processor that the JIT compiles for."""

import ctypes
import platform
from dataclasses import dataclass
from functools import cache

from mlir._mlir_libs import _mlirExecutionEngine


@dataclass(frozen=True)
class Registers:
    bits: int
    count: int


@cache
def host(fact: str) -> str:
    """The JIT's own LLVM is asked, so that the schedule and the instructions agree. `fact` is Name or Features."""
    query = ctypes.CDLL(_mlirExecutionEngine.__file__)[f"LLVMGetHostCPU{fact}"]
    query.restype = ctypes.c_char_p
    return str(query().decode())


@cache
def registers() -> Registers:
    if platform.machine() in ("aarch64", "arm64"):
        return Registers(128, 32)
    features = host("Features").split(",")
    return Registers(512, 32) if "+avx512f" in features else Registers(256 if "+avx" in features else 128, 16)


def halves() -> tuple[str, ...]:
    """The types of which the processor widens a vector to f32 without a library."""
    return ("bf16", "f16") if platform.machine() in ("aarch64", "arm64") or "+f16c" in host("Features") else ("bf16",)
