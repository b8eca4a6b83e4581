"""The functions that lowered code calls, written in the LLVM dialect. A program gets only those that it uses."""

from functools import cache
from importlib import resources

from mlir import ir

from ...core.editing import children, symbol, walk
from ..building import referent

_ENDINGS = {"jit.wait": {"jit.execute", "jit.start_task"}, "jit.settle": {"jit.borrow"}}
"""Every call ends with these functions. Each is left empty unless the program uses one that gives it work."""
_IDLE = "".join(f"llvm.func private @{name}(%state: !llvm.ptr) {{ llvm.return }}" for name in _ENDINGS)


@cache
def _text() -> str:
    parts = "call", "memory", "workspace", "signals", "stack", "tasks", "loops", "layers"
    return "".join(resources.files(__name__).joinpath(f"{part}.mlir").read_text(encoding="utf-8") for part in parts)


def link(module: ir.Module, text: str, wanted: set[str]) -> None:
    """Adds the symbols named in `wanted`, from `text` or the runtime, and all that those need."""
    library, idle = ir.Module.parse(_text() + text), ir.Module.parse(_IDLE)
    available = {symbol(op): op for op in children(library.body)}
    present = {symbol(op) for op in children(module.body) if "sym_name" in op.attributes}
    needed: set[str] = set()

    def need(names: set[str]) -> None:
        while names:
            if (name := names.pop()) in available and name not in present and name not in needed:
                needed.add(name)
                names.update(map(referent, walk(available[name], "llvm.call", "llvm.mlir.addressof")))

    endings = {name: available[name] for name in _ENDINGS}
    available.update((symbol(op), op) for op in children(idle.body))
    need(set(wanted))
    for name, causes in _ENDINGS.items():
        if needed & causes:
            available[name] = endings[name]
            needed.discard(name)
            need({name})
    for name, op in available.items():
        if name in needed:
            op.clone(ir.InsertionPoint(module.body))
