"""Refuse to load into a process where another LLVM or MLIR would corrupt ours.

This runs before our libraries are loaded, and asks glibc's loader what they would be
bound to. macOS is not checked, although dyld too merges weak symbols across libraries.
"""

import ctypes
import os
import sys
from collections.abc import Iterator

_SWITCH = "MLIR_SKIP_LIBRARY_CHECK"
_STB_GNU_UNIQUE = 10
_RTLD_DL_SYMENT = 1
_SMALLEST_LLVM = 1 << 20  # bytes

# Data that GCC marks STB_GNU_UNIQUE in libLLVM. The loader keeps one of each per
# process, whatever the scope or version, so two LLVMs would share their tables.
_UNIQUE = (
    b"_ZN4llvm8RegistryINS_10GCStrategyEE4HeadE",
    b"_ZZN4llvm10FoldingSetINS_17AttributeListImplEE17getFoldingSetInfoEvE4Info",
)
# Whatever exports one of these globally takes over the calls between our libraries.
_MLIR = (b"_ZN4mlir11MLIRContextD1Ev", b"mlirContextCreate")
_LLVM = b"_ZN4llvm2cl6Option11addArgumentEv"


class _LinkMap(ctypes.Structure):
    _fields_ = (
        ("address", ctypes.c_void_p),
        ("name", ctypes.c_char_p),
        ("dynamic", ctypes.c_void_p),
        ("next", ctypes.c_void_p),
    )


class _Place(ctypes.Structure):
    _fields_ = (("file", ctypes.c_char_p), ("unused", ctypes.c_void_p * 3))


class _Symbol(ctypes.Structure):
    _fields_ = (("name", ctypes.c_uint32), ("info", ctypes.c_uint8))


class _Loader:
    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None)
        self._libc.dlopen.restype = self._libc.dlsym.restype = ctypes.c_void_p

    def files(self) -> Iterator[str]:
        """The loaded libraries that are large enough to hold LLVM."""
        entry = _LinkMap.from_address(self._libc._handle)
        while entry.next:
            entry = _LinkMap.from_address(entry.next)
            try:
                if os.stat(entry.name).st_size >= _SMALLEST_LLVM:
                    yield os.fsdecode(entry.name)
            except OSError:  # the vDSO, or a file that has been deleted
                continue

    def find(self, symbol: bytes, through: str | None = None) -> tuple[str, bool] | None:
        """The file that supplies `symbol`, globally or `through` a library, and whether it is unique."""
        name = None if through is None else os.fsencode(through)
        handle = ctypes.c_void_p(self._libc.dlopen(name, os.RTLD_LAZY | os.RTLD_NOLOAD))
        if not handle:
            return None
        address = ctypes.c_void_p(self._libc.dlsym(handle, symbol))
        self._libc.dlclose(handle)
        place, entry = _Place(), ctypes.POINTER(_Symbol)()
        if not address or not self._libc.dladdr1(address, ctypes.byref(place), ctypes.byref(entry), _RTLD_DL_SYMENT):
            return None
        return os.fsdecode(place.file), bool(entry) and entry.contents.info >> 4 == _STB_GNU_UNIQUE


def _conflicts(lib: str, version: str) -> Iterator[tuple[str, str, str]]:
    """Each foreign file that would break the libraries in `lib`, why, and a way out."""

    def twin(path: str) -> str:
        return os.path.join(lib, os.path.basename(path))

    def foreign(path: str) -> bool:
        # The same package in another environment is harmless.
        ours = twin(os.path.realpath(path))
        return not os.path.exists(ours) or os.path.getsize(ours) != os.path.getsize(path)

    loader = _Loader()
    our_llvm = "libLLVM.so" + version
    same_llvm = "Use a build of the package that loaded it which links this environment's " + our_llvm
    for path in loader.files():
        name = os.path.basename(os.path.realpath(path))
        if name in (our_llvm, "libMLIR.so" + version):
            if foreign(path):
                yield path, "has the name of our own library, and would be used in its place", same_llvm
            continue
        for symbol in _UNIQUE:
            owner, unique = loader.find(symbol, path) or ("", False)
            if unique and os.path.basename(os.path.realpath(owner)) != our_llvm:
                yield owner, "is another LLVM, which would share STB_GNU_UNIQUE data with ours", same_llvm

    for symbol in (*_MLIR, _LLVM):
        if found := loader.find(symbol):
            name = os.path.basename(os.path.realpath(found[0]))
            if name.startswith("libLLVM"):  # its symbols carry its version
                continue
            if not name.endswith(version) or foreign(found[0]):
                yield found[0], "is loaded globally, and would replace our symbols", "Load it with RTLD_LOCAL"


def _check() -> None:
    # Neither comes from a link's target: a copy of the prefix may have files in place of links.
    here = os.path.realpath(os.path.dirname(__file__))
    lib = os.path.normpath(os.path.join(here, "../../../.."))
    version = next(name for name in os.listdir(here) if name.startswith("libMLIR-C.so.")).removeprefix("libMLIR-C.so")
    for path, reason, way_out in _conflicts(lib, version):
        raise ImportError(
            f"mlir cannot be loaded into this process: {os.path.realpath(path)} {reason}.\n"
            f"{way_out}, or run it and mlir in separate processes. "
            "`mlir-linkcheck --import MODULE...` shows what loads it, "
            f"and {_SWITCH}=1 turns this check off.",
            path=path,
        )


if sys.platform == "linux" and os.environ.get(_SWITCH, "") in ("", "0"):
    _check()
