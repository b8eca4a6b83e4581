"""Refuse to load into a process where another LLVM or MLIR would corrupt ours.

This runs before our libraries are loaded, and asks glibc's loader what they would be
bound to. macOS is not checked, although dyld too merges weak symbols across libraries.
The wheels' libraries are sealed, so far less can harm them.
"""

import ctypes
import os
import sys
from collections.abc import Iterator
from importlib import machinery
from types import ModuleType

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
# One call into each of the wheels' libraries, which nearly every use of the bindings makes.
_SEALED_CALLS = (("MLIR", b"mlirContextCreateWithThreading"), ("MLIR", _MLIR[0]), ("LLVM", _LLVM))
# How the file name of the C API starts in the conda packages, and ends in the wheels: libMLIR-C-21w.so.
_CONDA_C_API, _WHEEL_C_API, _SEALED_SUFFIX = "libMLIR-C.so.", "libMLIR-C-", "w.so"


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

    def find_exactly(self, symbol: bytes, version: str) -> str | None:
        """The file that supplies `symbol` globally, to a library that insists on `version`."""
        self._libc.dlvsym.restype = ctypes.c_void_p
        address = ctypes.c_void_p(self._libc.dlvsym(ctypes.c_void_p(self._libc._handle), symbol, version.encode()))
        place = _Place()
        return os.fsdecode(place.file) if address and self._libc.dladdr(address, ctypes.byref(place)) else None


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
    same_llvm = (
        f"Use a build of the package that loaded it which links this environment's {our_llvm}, "
        "or replace the conda package mlir-python with its wheel, whose LLVM is sealed"
    )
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


def _sealed_conflicts(major: str) -> Iterator[tuple[str, str, str]]:
    """The same for the wheels. Only a library with no table of versions at all gets past the seal."""
    loader = _Loader()
    for project, symbol in _SEALED_CALLS:
        path = loader.find_exactly(symbol, f"{project}_{major}w")
        if path and not path.endswith(_SEALED_SUFFIX):
            reason = "is loaded globally with no symbol versions, and would replace our symbols"
            yield path, reason, "Load it with RTLD_LOCAL"


def _refuse_modules_that_need(library: str, problem: str) -> None:
    """An extension module of the other packaging, such as a dialect, would work on a second MLIR."""

    class Checked(machinery.ExtensionFileLoader):
        def create_module(self, spec: machinery.ModuleSpec) -> ModuleType:
            with open(self.path, "rb") as file:
                if library.encode() in file.read():
                    raise ImportError(
                        f"{self.path} {problem}. Install mlir-python and every dialect from wheels, or all from conda.",
                        name=spec.name,
                        path=self.path,
                    )
            return super().create_module(spec)

    folder = os.path.dirname(__file__)
    sys.path_importer_cache[folder] = machinery.FileFinder(
        folder,
        (Checked, machinery.EXTENSION_SUFFIXES),
        (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )


def _suffix(folder: str, prefix: str) -> str | None:
    """The rest of the name of a file in `folder` that starts with `prefix`."""
    names = os.listdir(folder) if os.path.isdir(folder) else ()
    return next((name.removeprefix(prefix) for name in names if name.startswith(prefix)), None)


def _check() -> None:
    # Nothing comes from a link's target: a copy of the prefix may have files in place of links.
    here = os.path.realpath(os.path.dirname(__file__))
    conda, sealed = _suffix(here, _CONDA_C_API), _suffix(os.path.join(here, "../lib"), _WHEEL_C_API)
    if conda:
        conflicts = _conflicts(os.path.normpath(os.path.join(here, "../../../..")), f".{conda}")
        if sealed:
            _refuse_modules_that_need(_WHEEL_C_API + sealed, "is from a wheel, but mlir-python is from conda")
    elif sealed:
        conflicts = _sealed_conflicts(sealed.removesuffix(_SEALED_SUFFIX))
        _refuse_modules_that_need(_CONDA_C_API, "was built for conda, but mlir-python is from a wheel")
    else:
        raise ImportError("MLIR's libraries are missing. Install mlir-python again; as a wheel, it needs mlir-libs.")
    for path, reason, way_out in conflicts:
        raise ImportError(
            f"mlir cannot be loaded into this process: {os.path.realpath(path)} {reason}.\n"
            f"{way_out}, or run it and mlir in separate processes. "
            "`mlir-linkcheck --import MODULE...` shows what loads it, "
            f"and {_SWITCH}=1 turns this check off.",
            path=path,
        )


if sys.platform == "linux" and os.environ.get(_SWITCH, "") in ("", "0"):
    _check()
