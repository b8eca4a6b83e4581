"""Load what `mlir-opt --load-dialect-plugin` and `--load-pass-plugin` load."""

import ctypes
import os
import re
from functools import cache
from pathlib import Path

from mlir import _mlir_libs

_API_VERSION = 1
_ENTRY_POINTS = {"dialect": "mlirGetDialectPluginInfo", "pass": "mlirGetPassPluginInfo"}
_IN_MLIR, _IN_LLVM = "_ZN4mlir11MLIRContextD1Ev", "_ZN4llvm2cl6Option11addArgumentEv"
# As a binary names the libMLIR or libLLVM that it needs, from conda or from the wheels.
_LIBRARY = re.compile(rb"(?<=\0)lib(?:MLIR|LLVM)(?:\.so\.[\d.]+|-\d+w\.so)(?=\0)")


class _Info(ctypes.Structure):
    """DialectPluginLibraryInfo and PassPluginLibraryInfo. Only the first one's callback reads its argument."""

    _fields_ = (
        ("api", ctypes.c_uint32),
        ("name", ctypes.c_char_p),
        ("version", ctypes.c_char_p),
        ("register", ctypes.PYFUNCTYPE(None, ctypes.c_void_p)),
    )


def _holder(symbol: str) -> str:
    """The library that gives `symbol` to the bindings."""
    place = (ctypes.c_void_p * 4)()
    ctypes.CDLL(None).dladdr(ctypes.CDLL(_mlir_libs._mlir.__file__)[symbol], place)
    return os.fsdecode(ctypes.string_at(place[0] or 0))


def _open(path: Path) -> ctypes.CDLL:
    ours = _holder(_IN_LLVM), _holder(_IN_MLIR)
    names = sorted(map(os.path.basename, ours))
    # Opening it would load a second LLVM, which can end the process.
    if others := sorted({name.decode() for name in _LIBRARY.findall(path.read_bytes())} - set(names)):
        raise OSError(f"it needs {' and '.join(others)}, but this process has {' and '.join(names)}")
    try:
        return ctypes.CDLL(str(path), os.RTLD_NOW)
    except OSError as error:
        if not re.search(r"(undefined symbol|symbol not found).*(4mlir|4llvm)(?!.*, version)", str(error)):
            raise
    # It links nothing, and expects its host to have made MLIR global, as an executable does.
    for library in ours:
        ctypes.CDLL(library, os.RTLD_GLOBAL | os.RTLD_NOLOAD)
    return ctypes.CDLL(str(path), os.RTLD_NOW)


def _registry() -> int:
    """The address of the registry that each new Context starts from."""
    unwrap = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    capsule = _mlir_libs.get_dialect_registry()._CAPIPtr
    return int(unwrap(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"mlir.ir.DialectRegistry._CAPIPtr"))


def _describe(library: ctypes.CDLL, entry_point: str) -> _Info:
    info: _Info = ctypes.PYFUNCTYPE(_Info)((entry_point, library))()
    if info.api != _API_VERSION:
        raise OSError(f"it has version {info.api} of the plug-in interface, and MLIR has {_API_VERSION}")
    if not info.register:
        raise OSError(f"its {entry_point} gives no callback")
    return info


@cache
def _register(callback: int) -> None:
    """Only once: with assertions, a second pipeline of the same name aborts."""
    ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(callback)(_registry())


def load(path: Path, kind: str | None) -> None:
    if kind is not None and kind not in _ENTRY_POINTS:
        raise ValueError(f"kind must be 'dialect', 'pass' or None, not {kind!r}")
    wanted = [_ENTRY_POINTS[kind]] if kind else list(_ENTRY_POINTS.values())
    try:
        library = _open(path.absolute())
        found = [_describe(library, name) for name in wanted if hasattr(library, name)]
        if not found:
            raise OSError(f"it does not export {' or '.join(wanted)}")
    except OSError as error:
        raise ImportError(f"cannot load the plug-in {path}: {error.strerror or error}", path=str(path)) from None
    for info in found:
        _register(ctypes.cast(info.register, ctypes.c_void_p).value)
