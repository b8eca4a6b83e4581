"""worker.py LIBRARY: serve one request with the LLVM that LIBRARY links. child.py starts it, and it imports no `mlir`.

LLVM answers an unknown processor on stderr, and an instruction that it cannot select by aborting.
"""

import ctypes
import json
import resource
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

# From LLVM's C headers.
_DEFAULT_LEVEL, _PIC, _DEFAULT_MODEL, _OBJECT_FILE, _INTERNAL, _RETURN, _FUNCTION = 2, 2, 0, 1, 8, 1, -1
_STACK = 64 << 20  # LLVM recurses deeply
_CHOSEN = b"target-cpu", b"target-features"
"""A function that has one of these keeps its own choice of instructions."""


@cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(sys.argv[1])


def _llvm(name: str, *arguments: Any, gives: Any = ctypes.c_void_p) -> Any:
    """Each argument is a pointer or an integer."""
    return ctypes.CFUNCTYPE(gives, *[ctypes.c_void_p] * len(arguments))((f"LLVM{name}", _library()))(*arguments)


def _must(name: str, *arguments: Any) -> None:
    """For a function whose last argument takes the reason for a failure."""
    reason = ctypes.c_char_p()
    if _llvm(name, *arguments, ctypes.byref(reason), gives=ctypes.c_int):
        sys.exit((reason.value or b"").decode(errors="replace"))


class Machine:
    def __init__(self, backend: str, triple: str, cpu: str) -> None:
        for part in ("TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"):
            _llvm(f"Initialize{backend}{part}")
        self._triple, self._context, target = triple.encode(), _llvm("ContextCreate"), ctypes.c_void_p()
        _must("GetTargetFromTriple", self._triple, ctypes.byref(target))
        options = _DEFAULT_LEVEL, _PIC, _DEFAULT_MODEL
        self._machine = _llvm("CreateTargetMachine", target, self._triple, cpu.encode(), b"", *options)

    def _parse(self, source: bytes) -> Any:
        module, buffer = ctypes.c_void_p(), _llvm("CreateMemoryBufferWithMemoryRangeCopy", source, len(source), b"")
        _must("ParseIRInContext", self._context, buffer, ctypes.byref(module))
        _llvm("SetTarget", module, self._triple)
        _llvm("SetModuleDataLayout", module, _llvm("CreateTargetDataLayout", self._machine))
        return module

    def _run(self, module: Any, passes: bytes) -> None:
        options = _llvm("CreatePassBuilderOptions")
        for kind in ("LoopUnrolling", "LoopInterleaving", "LoopVectorization", "SLPVectorization"):
            _llvm(f"PassBuilderOptionsSet{kind}", options, True)
        if error := _llvm("RunPasses", module, passes, self._machine, options):
            sys.exit(_llvm("GetErrorMessage", error, gives=ctypes.c_char_p).decode())

    def start(self) -> None:
        """A machine for the processor `help` has by now listed the others."""

    def probe(self, known: list[str], wanted: list[str]) -> list[str]:
        """Those of `wanted` that the processor has, after the changes in `known`.

        The C API does not tell. But a function is inlined only into one that has all of its features.
        """
        text = "".join(
            f"""define void @callee{n}() "target-features"="{",".join([*known, f"+{name}"])}" {{ ret void }}
            define void @caller{n}() "target-features"="{",".join(known)}" {{ call void @callee{n}() ret void }}
            """
            for n, name in enumerate(wanted)
        )
        self._run(module := self._parse(text.encode()), b"inline")

        def is_inlined(n: int) -> bool:
            block = _llvm("GetEntryBasicBlock", _llvm("GetNamedFunction", module, b"caller%d" % n))
            opcode: int = _llvm("GetInstructionOpcode", _llvm("GetFirstInstruction", block), gives=ctypes.c_int)
            return opcode == _RETURN

        return [name for n, name in enumerate(wanted) if is_inlined(n)]

    def emit(self, path: str, sizes: dict[str, int], attributes: dict[str, str], public: list[str]) -> None:
        """Makes `path`.o from `path`.bc, and from `path`.data, which has the bytes of each global in `sizes`."""
        module = self._parse(Path(f"{path}.bc").read_bytes())
        with Path(f"{path}.data").open("rb") as stream:
            for name, size in sizes.items():
                value = _llvm("GetNamedGlobal", module, name.encode())
                _llvm(
                    "SetInitializer", value, _llvm("ConstStringInContext2", self._context, stream.read(size), size, 1)
                )
                _llvm("SetGlobalConstant", value, True)
        for function in _definitions(module, "Function"):
            if not any(_llvm("GetStringAttributeAtIndex", function, _FUNCTION, key, len(key)) for key in _CHOSEN):
                for key, text in attributes.items():
                    _llvm("AddTargetDependentFunctionAttr", function, key.encode(), text.encode())
        self._run(module, b"default<O3>")
        # Not sooner: the optimiser should see what the JIT's sees, and keep what only code generation will call.
        for value in (*_definitions(module, "Function"), *_definitions(module, "Global")):
            name = _llvm("GetValueName2", value, ctypes.byref(ctypes.c_size_t()), gives=ctypes.c_char_p).decode(
                "latin1"
            )
            if name and name not in public and not name.startswith("llvm."):
                _llvm("SetLinkage", value, _INTERNAL)
        buffer, reason = ctypes.c_void_p(), ctypes.c_char_p()
        arguments = self._machine, module, _OBJECT_FILE, ctypes.byref(reason), ctypes.byref(buffer)
        if _llvm("TargetMachineEmitToMemoryBuffer", *arguments, gives=ctypes.c_int):
            sys.exit((reason.value or b"").decode(errors="replace"))
        code = ctypes.c_char * _llvm("GetBufferSize", buffer)
        Path(f"{path}.o").write_bytes(code.from_address(_llvm("GetBufferStart", buffer)))


def _definitions(module: Any, kind: str) -> Iterator[int]:
    value = _llvm(f"GetFirst{kind}", module)
    while value:
        if not _llvm("IsDeclaration", value, gives=ctypes.c_int):
            yield value
        value = _llvm(f"GetNext{kind}", value)


def _serve() -> None:
    machine, method, arguments = json.load(sys.stdin)
    json.dump(getattr(Machine(*machine), method)(*arguments), sys.stdout)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    threading.stack_size(_STACK)
    ThreadPoolExecutor().submit(_serve).result()
