"""Stands in for the CUDA runtime, so that all of mlir.jit's CUDA path but the PTX and the driver runs without a GPU.

Device memory is apart from the host's and starts as rubbish, and a stream does nothing until it is synchronised.
A kernel's NVVM is compiled for the CPU, and its threads run one after another, so it may have no barrier.
"""

import ctypes
import itertools
import re
from ctypes import c_bool, c_char_p, c_int32, c_ssize_t, c_void_p

from mlir import ir
from mlir.distribution import runtime_libs
from mlir.execution_engine import ExecutionEngine
from mlir.jit.gpu import process
from mlir.jit.gpu.worker import cuda, runtime
from mlir.jit.upstream import nvptx

REGISTERS = [f"{name}.{axis}" for name in ("nctaid", "ntid", "ctaid", "tid") for axis in "xyz"]
FAILURE = ctypes.create_string_buffer(b"cuSomething(x) failed with CUDA_ERROR_OUT_OF_MEMORY")


def exported(result, *parameters):
    def mark(method):
        method.prototype = ctypes.CFUNCTYPE(result, *parameters)
        return method

    return mark


class Simulator:
    def __init__(self, patch):
        self.sources, self.memory, self.queue, self.mistakes, self.calls = {}, {}, [], [], []
        self.registers = (c_int32 * len(REGISTERS))()
        self.failing, self.failed, self.open = None, False, 0
        """`failing` is the number of a call that is to fail."""

        translate = nvptx.translate

        def remember(modules):
            texts = [module.get_asm(use_local_scope=True) for module, _ in modules]
            codes = translate(modules)
            self.sources.update(zip(codes, texts, strict=True))
            return codes

        def function(_, name):
            result, *parameters = runtime._PROTOTYPES[name]
            method = getattr(self, name)
            pointer = method.prototype(lambda *arguments: self.dispatch(name, method, arguments))
            pointer.restype, pointer.argtypes = result, parameters
            return pointer

        patch.setattr(nvptx, "translate", remember)
        patch.setattr(cuda, "_open_device", lambda: None)
        patch.setattr(runtime.Runtime, "__init__", lambda this, _, advise: setattr(this, "_advise", advise))
        patch.setattr(runtime.Runtime, "_function", function)
        patch.setattr(process, "ask", self.ask)

    def ask(self, target, library, request):
        try:
            buffers = cuda.Cuda(library).launch(**request)
        except runtime.DriverError as error:
            self.memory, self.queue, self.open = {}, [], 0
            raise process.ExecutionError(str(error)) from None
        assert (self.mistakes, self.memory, self.queue, self.open) == ([], {}, [], 0)
        return buffers

    def dispatch(self, name, method, arguments):
        if not name.endswith("Checked"):
            self.calls.append(name)
            if len(self.calls) - 1 == self.failing:
                self.failed = True
                return 0
        try:
            return method(*arguments)
        except Exception as error:  # ctypes would only print it
            self.mistakes.append(repr(error))
            return 0

    @exported(None)
    def mgpuBeginChecked(self):
        self.failed = False

    @exported(c_void_p)
    def mgpuEndChecked(self):
        return ctypes.addressof(FAILURE) if self.failed else None

    @exported(c_void_p, c_char_p, c_int32)
    def mgpuModuleLoadJIT(self, code, level):
        assert 0 <= level <= 4
        text = self.sources[code].partition("\n")[2]
        text = re.sub(r"nvvm\.read\.ptx\.sreg\.(\w+\.[xyz]).* : i32", r"llvm.call @\1() : () -> i32", text)
        text = re.sub(r" attributes \{gpu\.kernel.*\} \{$", " {", text, flags=re.MULTILINE)
        text = text.replace("@__nv_", "@").replace("@__assertfail", "@abort")
        text = re.sub(r"nvvm\.exit\n.*", "llvm.return", text)
        readers = "".join(
            f"""llvm.func private @{name}() -> i32 {{
              %address = llvm.mlir.constant({ctypes.addressof(self.registers) + 4 * number}) : i64
              %pointer = llvm.inttoptr %address : i64 to !llvm.ptr
              %value = llvm.load %pointer : !llvm.ptr -> i32
              llvm.return %value : i32 }}"""
            for number, name in enumerate(REGISTERS)
        )
        module = ir.Module.parse(f"module {{ {readers} {text}", ir.Context())
        self.code, self.engine = code, ExecutionEngine(module, 0, runtime_libs())
        self.open += 1
        return 1

    @exported(c_void_p, c_void_p, c_char_p)
    def mgpuModuleGetFunction(self, module, name):
        assert b".entry " + name + b"(" in self.code
        return self.engine.raw_lookup(name.decode())

    @exported(None, c_void_p)
    def mgpuModuleUnload(self, module):
        assert not self.queue
        self.open -= 1

    @exported(c_void_p)
    def mgpuStreamCreate(self):
        self.open += 1
        return 2

    @exported(None, c_void_p)
    def mgpuStreamSynchronize(self, stream):
        assert stream == 2
        while self.queue:
            self.queue.pop(0)()

    @exported(None, c_void_p)
    def mgpuStreamDestroy(self, stream):
        self.open -= 1

    @exported(c_void_p, c_ssize_t, c_void_p, c_bool)
    def mgpuMemAlloc(self, size, stream, managed):
        block = ctypes.create_string_buffer(b"\xa5" * size, size)
        self.memory[ctypes.addressof(block)] = block
        return ctypes.addressof(block)

    @exported(None, c_void_p, c_void_p)
    def mgpuMemFree(self, address, stream):
        assert not self.queue
        del self.memory[address]

    @exported(None, c_void_p, c_void_p, c_ssize_t, c_void_p)
    def mgpuMemcpy(self, target, source, size, stream):
        (device,) = {target, source} & self.memory.keys()
        assert (size, stream) == (len(self.memory[device]), 2)
        self.queue.append(lambda: ctypes.memmove(target, source, size))

    @exported(None, c_void_p, *[c_ssize_t] * 6, c_int32, c_void_p, c_void_p, c_void_p, c_ssize_t)
    def mgpuLaunchKernel(self, kernel, *rest):
        *sizes, _, stream, parameters, extra, count = rest
        declared = re.search(rb"\.entry \w+\((.*?)\)", self.code, re.DOTALL)[1].count(b".param")
        assert (count, stream, extra) == (declared, 2, None)

        def run():
            thread = ctypes.CFUNCTYPE(None, c_void_p)(kernel)
            for ids in itertools.product(*map(range, sizes)):
                self.registers[:] = *sizes, *ids
                thread(parameters)

        self.queue.append(run)
