"""Let a source declare the C functions that the lowering and the runtime also call, with types of its own choice."""

import sys

from mlir import ir

from ..core.editing import children, rename, symbol

# LLVM hands a name that starts with this byte to the linker without it. So two declarations can mean one function.
_VERBATIM = "\x01" + "_" * (sys.platform == "darwin")
_OURS = {
    *("malloc", "calloc", "aligned_alloc", "realloc", "free", "memrefCopy", "puts", "abort", "_setjmp", "_longjmp"),
    *("clock_gettime", "madvise", "pthread_self", "sched_yield", "usleep", "__resume"),
}


def set_apart(module: ir.Module) -> None:
    """Definitions of functions are left to the frontend, which renames them all."""
    for op in children(module.body):
        if "sym_name" not in op.attributes or not ((name := symbol(op)) in _OURS or name.startswith("jit.")):
            continue
        if op.name not in ("func.func", "llvm.func"):
            rename(module, op, f"own.{name}")
        elif not len(op.regions[0].blocks) and "llvm.emit_c_interface" not in op.attributes:
            rename(module, op, apart(name) if name in _OURS else f"own.{name}")


def apart(name: str) -> str:
    """The symbol by which a source calls a C function that we call too."""
    return _VERBATIM + name


def declared(name: str) -> str:
    """The C function that a symbol stands for, if the source declared it and it was set apart."""
    return name.removeprefix(_VERBATIM) if name.startswith(_VERBATIM) else ""
