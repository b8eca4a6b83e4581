"""JIT-run a function through the unversioned name of the C API, with no headers and no bindings."""

import ctypes
import os
import platform
from pathlib import Path

lib = Path(os.environ["PREFIX"], "lib")
suffix = os.environ["SHLIB_EXT"]
api = ctypes.CDLL(str(lib / f"libMLIR-C{suffix}"))


class Text(ctypes.Structure):
    _fields_ = (("data", ctypes.c_char_p), ("length", ctypes.c_size_t))


def text(value):
    return Text(value, len(value))


def call(name, *arguments):
    function = getattr(api, name)
    function.restype = ctypes.c_void_p
    return ctypes.c_void_p(function(*arguments))


# The library returns a bfloat16 in a floating-point register on x86-64, and as an integer elsewhere.
BITS = "f32" if platform.machine() == "x86_64" else "i16"
SOURCE = f"""
llvm.func @__truncsfbf2(f32) -> {BITS}
llvm.func @_mlir_ciface_narrow() -> {BITS} {{
  %wide = llvm.mlir.constant(1.5 : f32) : f32
  %narrow = llvm.call @__truncsfbf2(%wide) : (f32) -> {BITS}
  llvm.return %narrow : {BITS}
}}""".encode()
context = call("mlirContextCreate")
call("mlirDialectHandleRegisterDialect", call("mlirGetDialectHandle__llvm__"), context)
module = call("mlirModuleCreateParse", context, text(SOURCE))
runtime = text(bytes(lib / f"libmlir_float16_utils{suffix}"))
# MLIR 21 has no use for the last argument.
engine = call("mlirExecutionEngineCreate", module, 2, 1, ctypes.byref(runtime), False, False)
assert engine
result = ctypes.c_uint32()
call("mlirExecutionEngineInvokePacked", engine, text(b"narrow"), ctypes.byref(ctypes.pointer(result)))
# 1.5 as a bfloat16 is 0x3FC0.
assert result.value & 0xFFFF == 0x3FC0, hex(result.value)
