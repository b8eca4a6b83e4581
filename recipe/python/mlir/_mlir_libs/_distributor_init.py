"""Refuse the few processes in which the loader would give our libraries another MLIR's or LLVM's code.

This runs before they are loaded. Every other LLVM is kept apart by the way they are linked. macOS is not checked.
"""

import ctypes
import os
import sys
from collections.abc import Iterator
from importlib import machinery
from types import ModuleType

_SWITCH = "MLIR_SKIP_LIBRARY_CHECK"
_IN_MLIR = b"_ZN4mlir11MLIRContextD1Ev"
_CALLS = _IN_MLIR, b"mlirContextCreate", b"mlirContextCreateWithThreading", b"_ZN4llvm2cl6Option11addArgumentEv"
# STB_GNU_UNIQUE in conda-forge's libLLVM of every version.
_UNIQUE = b"_ZZN4llvm10FoldingSetINS_17AttributeListImplEE17getFoldingSetInfoEvE4Info"
# How the file name of the C API starts in the conda packages, and in the wheels.
_CONDA_C_API, _WHEEL_C_API = "libMLIR-C.so.", "libMLIR-C-"


def _supplier(symbol: bytes, library: str | None = None, version: str | None = None) -> str:
    """The file that supplies `symbol` globally, or through `library` if that is loaded. Empty if none does."""
    libc, place = ctypes.CDLL(None), (ctypes.c_char_p * 4)()
    libc.dlopen.restype = libc.dlsym.restype = libc.dlvsym.restype = ctypes.c_void_p
    if handle := ctypes.c_void_p(libc.dlopen(library and library.encode(), os.RTLD_LAZY | os.RTLD_NOLOAD)):
        address = libc.dlvsym(handle, symbol, version.encode()) if version else libc.dlsym(handle, symbol)
        libc.dladdr(ctypes.c_void_p(address), place)
    return os.path.realpath(os.fsdecode(place[0])) if place[0] else ""


def _conflicts(version: str | None) -> Iterator[str]:
    """`version` is that of the conda packages. The wheels' libraries have names of their own, and exact versions."""
    llvm, mlir = f"libLLVM.so.{version}", f"libMLIR.so.{version}"
    if version and (stock := _supplier(_IN_MLIR, mlir)) and not _supplier(_IN_MLIR, mlir, f"MLIR_{version}"):
        yield f"{stock} has the name of our own library, and would be used in its place. Load ours first"
    if version and (other := _supplier(_UNIQUE, llvm)) and os.path.basename(other) != llvm:
        yield f"a {llvm} is loaded already, and shares STB_GNU_UNIQUE data with {other}. Import mlir.ir first"
    for symbol in _CALLS:
        # Only a library with no table of versions at all answers to any version.
        rival = _supplier(symbol, version=None if version else "ANY")
        if rival and not os.path.basename(rival).startswith(("libLLVM", mlir, f"{_CONDA_C_API}{version}")):
            yield f"{rival} is loaded globally, and would replace our symbols. Load it with RTLD_LOCAL"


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
    conda, wheel = _suffix(here, _CONDA_C_API), _suffix(os.path.join(here, "../lib"), _WHEEL_C_API)
    if not conda and not wheel:
        raise ImportError("MLIR's libraries are missing. Install mlir-python again; as a wheel, it needs mlir-libs.")
    if not conda:
        _refuse_modules_that_need(_CONDA_C_API, "was built for conda, but mlir-python is from a wheel")
    elif wheel:
        _refuse_modules_that_need(_WHEEL_C_API + wheel, "is from a wheel, but mlir-python is from conda")
    for conflict in _conflicts(conda):
        raise ImportError(
            f"mlir cannot be loaded into this process: {conflict}, or use separate processes.\n"
            f"`mlir-linkcheck --import MODULE...` shows what loads it, and {_SWITCH}=1 turns this check off."
        )


if sys.platform == "linux" and os.environ.get(_SWITCH, "") in ("", "0"):
    _check()
