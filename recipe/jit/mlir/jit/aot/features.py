"""The optional instructions that an export may use, under LLVM's names, and where a processor reports them.

An export is compiled for its architecture's baseline plus features from here, so it can use none that goes unchecked.
"""

import sys
from collections.abc import Mapping
from dataclasses import dataclass

Bits = Mapping[str, int]
"""A mask for each word, all of whose bits must be set."""


@dataclass(frozen=True, eq=False)
class Architecture:
    name: str
    """As in a triple."""
    backend: str
    baseline: str
    """The processor that has no optional feature."""
    given: frozenset[str]
    """What the baseline has."""
    words: tuple[str, ...]
    """What `jit.read_features` gives, in the file of the architecture's name."""
    features: Mapping[str, Bits]
    ordinary: frozenset[str]
    """Those that any code gains from. The others would shut out processors for little, so they wait to be needed."""


def _bits(text: str) -> dict[str, int]:
    return {name: int(bit) for name, bit in (pair.split(":") for pair in text.split())}


_CPUID = {
    "leaf1_ecx": _bits("""sse3:0 pclmul:1 ssse3:9 fma:12 cx16:13 sse4.1:19 sse4.2:20 crc32:20 movbe:22 popcnt:23
        aes:25 avx:28 f16c:29 rdrnd:30"""),
    "leaf7_ebx": _bits("""bmi:3 avx2:5 bmi2:8 avx512f:16 avx512dq:17 rdseed:18 adx:19 avx512ifma:21 avx512cd:28
        sha:29 avx512bw:30 avx512vl:31"""),
    "leaf7_ecx": _bits("""avx512vbmi:1 avx512vbmi2:6 gfni:8 vaes:9 vpclmulqdq:10 avx512vnni:11 avx512bitalg:12
        avx512vpopcntdq:14"""),
    "leaf7_edx": _bits("avx512vp2intersect:8 amx-bf16:22 avx512fp16:23 amx-tile:24 amx-int8:25"),
    "leaf71_eax": _bits("avxvnni:4 avx512bf16:5 avxifma:23"),
    "leaf71_edx": _bits("avxvnniint8:4 avxneconvert:5 avxvnniint16:10"),
    "extended_ecx": _bits("lzcnt:5"),
}
_HWCAPS = {
    "hwcap": _bits("aes:3 sha2:6 crc:7 lse:8 fullfp16:10 rdm:12 complxnum:14 dotprod:20 sve:22 fp16fml:23"),
    "hwcap2": _bits("sve2:1 i8mm:13 bf16:14 sme:23"),
}


def _registers(feature: str) -> Bits:
    """The operating system must save an instruction's registers. macOS starts on AVX-512's at their first use."""
    if feature.startswith("amx"):
        return {"xcr0": 0x60000}
    if feature.startswith("avx512") and sys.platform != "darwin":
        return {"xcr0": 0xE6}
    return {"xcr0": 0x6} if feature.startswith(("avx", "v")) or feature in ("fma", "f16c") else {}


def _arm() -> Mapping[str, Bits]:
    """macOS has no getauxval. There an export keeps to what all Apple silicon has."""
    if sys.platform == "darwin":
        return {name: {} for name in _HWCAPS["hwcap"] if name != "sve"}
    return {name: {word: 1 << bit} for word, bits in _HWCAPS.items() for name, bit in bits.items()}


X86 = Architecture(
    "x86_64",
    "X86",
    "x86-64",
    frozenset({"sse2"}),
    (*_CPUID, "xcr0"),
    {name: {word: 1 << bit, **_registers(name)} for word, bits in _CPUID.items() for name, bit in bits.items()},
    frozenset(
        {
            *("sse3", "ssse3", "sse4.1", "sse4.2", "popcnt", "cx16"),
            *("avx", "avx2", "fma", "f16c", "bmi", "bmi2", "lzcnt", "movbe"),
            *("avx512f", "avx512cd", "avx512bw", "avx512dq", "avx512vl"),
        }
    ),
)
ARM = Architecture(
    "aarch64", "AArch64", "generic", frozenset({"neon"}), tuple(_HWCAPS), _arm(), frozenset({"lse", "fullfp16"})
)
