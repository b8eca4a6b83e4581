"""Translate a module of the LLVM dialect to LLVM's bitcode, for which the bindings have no function."""

import ctypes
from typing import Any

from mlir import ir

from ..calling.objects import LIBRARIES, call_llvm
from ..errors import CompileError

_POINTER = ctypes.c_void_p
_TRANSLATE = "mlirTranslateModuleToLLVMIR"
_TRANSLATE_IN_CXX = "_ZN4mlir23translateModuleToLLVMIREPNS_9OperationERN4llvm11LLVMContextENS2_9StringRefEb"
_capsule_name = ctypes.PYFUNCTYPE(_POINTER, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule = ctypes.PYFUNCTYPE(_POINTER, ctypes.py_object, _POINTER)(("PyCapsule_GetPointer", ctypes.pythonapi))


class _Owner(ctypes.Structure):
    """A `unique_ptr` is returned in memory, as a C structure is only if it is this large."""

    _fields_ = (("pointer", _POINTER), ("padding", _POINTER * 3))


def _translate(operation: int, context: int) -> Any:
    if hasattr(LIBRARIES, _TRANSLATE):
        return ctypes.PYFUNCTYPE(_POINTER, _POINTER, _POINTER)((_TRANSLATE, LIBRARIES))(operation, context)
    # Upstream's own build of MLIR 21's bindings leaves that part of the C API out.
    function, name = ctypes.PYFUNCTYPE(_Owner, *[_POINTER] * 5)((_TRANSLATE_IN_CXX, LIBRARIES)), b"LLVMDialectModule"
    return function(operation, context, name, len(name), False).pointer


def of(module: ir.Module, origin: str) -> bytes:
    capsule, context, said = module.operation._CAPIPtr, call_llvm("ContextCreate"), list[str]()

    def note(diagnostic: ir.Diagnostic) -> bool:
        said.append(diagnostic.message[:2000])
        return True

    try:
        with module.context.attach_diagnostic_handler(note):
            translated = _translate(_capsule(capsule, _capsule_name(capsule)), context)
        if not translated:
            raise CompileError(f"{origin}: cannot be translated to LLVM IR: {'; '.join(said)}")
        buffer = call_llvm("WriteBitcodeToMemoryBuffer", translated)
        result = bytes(
            (ctypes.c_char * call_llvm("GetBufferSize", buffer)).from_address(call_llvm("GetBufferStart", buffer))
        )
        call_llvm("DisposeMemoryBuffer", buffer)
        return result
    finally:
        call_llvm("ContextDispose", context)  # and its module
