"""What the operating system supplies, and where this machine's loader looks for it."""

import glob
import os
import platform
import re
from functools import cache
from pathlib import Path

from mlir_linkcheck.binary import Binary

# What every system has, though the machine that runs the check may be of another kind.
_LIBRARIES = {
    "elf": re.compile(
        r"(ld-linux.*|ld64|ld-musl.*|libc\.musl.*|lib(c|m|dl|rt|pthread|util|resolv|anl|nsl|mvec|gcc_s|stdc\+\+|z))"
        r"\.so\.\d+"
    ),
    "macho": re.compile(r"/usr/lib/lib[^/]*\.dylib|/usr/lib/(swift|system)/.*|/System/.*"),
    # Python brings its own library and the C runtime.
    "pe": re.compile(
        r"((api|ext)-ms-.*|python3\d*t?|vcruntime140(_1)?|msvcp140(_\w+)?|msvcrt|ucrtbase|ntdll|mscoree"
        r"|(advapi|cfgmgr|comctl|comdlg|crypt|gdi|imm|kernel|netapi|ole|oleaut|opengl|secur|shell|user|ws2_|wsock)32"
        r"|bcrypt(primitives)?|dbghelp|dxgi|imagehlp|iphlpapi|mswsock|ncrypt|normaliz|pdh|powrprof|psapi|rpcrt4"
        r"|setupapi|shlwapi|userenv|version|winhttp|wininet|winmm|wintrust)\.dll",
        re.IGNORECASE,
    ),
}
# macOS keeps these in a cache, so a search through run paths finds no file even on a Mac.
_MACOS_CACHE = re.compile(
    r"/usr/lib/lib(System|bz2|c\+\+(abi)?|curl|edit|expat|ffi|iconv|lzma|ncurses|objc|resolv|sqlite3|xml2|z)"
    r"(\.\w+)*\.dylib|/usr/lib/swift/libswift[^/]*"
)
_DRIVER = re.compile(r"lib(cuda|nvidia-ml)\.so\.1|nvcuda\.dll|nvml\.dll", re.IGNORECASE)
_FOLDER = re.compile(r"(/usr)?/lib(32|64)?(/\w+-linux-\w+)?|/usr/lib/(swift|system)|/System/.*")


def supplies(name: str, user: Binary, candidates: list[str]) -> bool:
    """Whether the system has the library `name`, which `user` seeks at `candidates`."""
    cached = any(_MACOS_CACHE.fullmatch(os.path.normpath(path)) for path in candidates)
    return cached or _LIBRARIES[user.format].fullmatch(name) is not None


def is_driver(name: str) -> bool:
    """Whether a GPU's driver installs the library `name`, which no package may ship."""
    return _DRIVER.fullmatch(name) is not None


def is_folder(folder: str) -> bool:
    return _FOLDER.fullmatch(os.path.normpath(folder)) is not None


@cache
def folders(config: str = "/etc/ld.so.conf") -> tuple[str, ...]:
    found: list[str] = []
    if os.path.isfile(config):
        for row in Path(config).read_text(errors="replace").splitlines():
            line = row.partition("#")[0].strip()
            if line.startswith("include "):
                for name in sorted(glob.glob(os.path.join(os.path.dirname(config), line[8:].strip()))):
                    found += folders(name)
            elif line.startswith("/"):
                found.append(line)
    return tuple(dict.fromkeys([*found, "/lib64", "/usr/lib64", "/lib", "/usr/lib"]))


def processor(file: Binary) -> str:
    """The value of $PLATFORM for an ELF file."""
    return min(file.machines).partition(" ")[0].rpartition(".")[2].lower()


@cache
def lib_values(processor: str) -> tuple[str, ...]:
    """The value of $LIB is where the system keeps its C library. Of another machine, each usual one is tried."""
    maps = Path("/proc/self/maps")
    if processor == platform.machine() and maps.exists():
        pattern = r"/(lib(?:32|64)?(?:/[^/\n]+)?)/libc(?:\.so\.6|-[\d.]+\.so)$"
        if found := re.search(pattern, os.fsdecode(maps.read_bytes()), re.MULTILINE):
            return (found[1],)
    return "lib64", "lib", f"lib/{processor}-linux-gnu"
