"""Keep all of a program's code in one section.

The JIT may place a second section far away, so that the span of one program's code takes in another program's. libgcc
then keeps the unwind entry of a program that was dropped, and a later compile crashes on it. Naming one section for
all would not do, since the engine and OpenMP's lowering add functions. So no function may be hot or cold.
"""

from mlir import ir

from ..core.editing import link, symbol, walk
from ..upstream import declarations
from .building import call

_PLACING = ("cold", "hot", "section", "comdat", "function_entry_count")

# LLVM takes a call of one of these for cold, and then each function that is sure to reach the call.
_COLD = {
    *("abort", "exit", "_Exit", "_ZSt9terminatev", "__cxa_throw"),
    *("perror", "fprintf", "vfprintf", "fiprintf", "fputc", "fputs", "fwrite"),
}


def abort_for_traps(module: ir.Module) -> None:
    """A trap is cold whatever is said of it. And the runtime makes an exception of the source's call of `abort`."""
    for op in walk(module.operation, "llvm.intr.trap", "llvm.intr.ubsantrap"):
        name = declarations.apart("abort")
        link(module, f"llvm.func @{ir.StringAttr.get(name)}()")
        own = ir.SymbolTable(module.operation)[name]
        if str(own.attributes["function_type"]) == "!llvm.func<void ()>":
            call(op, name, [])
            op.erase()


def unite(module: ir.Module) -> None:
    none = ir.ArrayAttr.get([])
    for function in walk(module.operation, "llvm.func"):
        for name in _PLACING:
            if name in function.attributes:
                del function.attributes[name]
        old = ir.ArrayAttr(function.attributes["passthrough"]) if "passthrough" in function.attributes else none
        new = [each for each in old if not (isinstance(each, ir.StringAttr) and each.value_bytes in (b"cold", b"hot"))]
        if (declarations.declared(symbol(function)) or symbol(function)) in _COLD:
            new.append(ir.StringAttr.get("nobuiltin"))
        if new or len(old):
            function.attributes["passthrough"] = ir.ArrayAttr.get(new)
