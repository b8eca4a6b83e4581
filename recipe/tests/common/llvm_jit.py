"""llvm_jit.py LIBRARY: JIT-run a function through the C API of a libLLVM."""

import ctypes
import platform
import sys

SOURCE = b"define i64 @square(i64 %x) { %y = mul i64 %x, %x  ret i64 %y }"


def check_square(library, scope=ctypes.RTLD_LOCAL):
    api = ctypes.CDLL(str(library), scope)

    def call(name, *arguments):
        function = getattr(api, f"LLVM{name}")
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*arguments))

    target = {"x86_64": "X86", "aarch64": "AArch64"}[platform.machine()]
    for part in ("TargetInfo", "Target", "TargetMC", "AsmPrinter"):
        call(f"Initialize{target}{part}")
    module, engine, error = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_char_p()
    text = call("CreateMemoryBufferWithMemoryRangeCopy", SOURCE, ctypes.c_size_t(len(SOURCE)), b"square")
    assert not api.LLVMParseIRInContext(call("ContextCreate"), text, ctypes.byref(module), ctypes.byref(error)), error
    assert not call("RunPasses", module, b"default<O2>", None, call("CreatePassBuilderOptions"))
    assert not api.LLVMCreateJITCompilerForModule(ctypes.byref(engine), module, 2, ctypes.byref(error)), error
    square = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(call("GetFunctionAddress", engine, b"square").value)
    assert square(12) == 144


if __name__ == "__main__":
    check_square(sys.argv[1])
