"""Write a program as an object file and a C header."""

from pathlib import Path

from mlir import ir
from mlir.execution_engine import ExecutionEngine

from ..backend import data, entries, runtime, temporaries
from ..core.editing import children, definitions, identifier, rename, symbol
from ..core.signature import Signature
from ..plan import Plan
from . import header
from .store import Store


def export(plan: Plan, signatures: list[Signature], store: Store, path: Path) -> tuple[Path, Path]:
    stem = path.name.removesuffix(".o").removesuffix(".h")
    if not stem:
        raise ValueError(f"the path {str(path)!r} names no file")
    object_file, header_file = path.with_name(f"{stem}.o"), path.with_name(f"{stem}.h")
    prefix = identifier(stem if stem[:1].isalpha() and stem.isascii() else f"mlir_{stem}")
    text = header.write(prefix, signatures)
    object_file.write_bytes(b"")  # for Python's own error, if the path is bad
    with plan.lowered(prepared=True) as (lowering, _, _):
        module = lowering.module
        data.embed(module, store.arrays)
        # The engine adds a global wrapper for every function, so all need names that no other export has.
        public = {entries.entry(number): header.entry(prefix, number) for number in range(len(signatures))}
        runtime.link(module, "", {temporaries.TRIM})
        public[temporaries.TRIM] = header.entry(prefix, "trim")
        for function in definitions(module, "llvm.func"):
            rename(module, function, public.get(symbol(function), f"{prefix}.{symbol(function)}"))
        for op in children(module.body):
            if op.name == "llvm.mlir.global" and ("value" in op.attributes or len(op.regions[0].blocks)):
                op.attributes["linkage"] = ir.Attribute.parse("#llvm.linkage<private>")
        ExecutionEngine(module, 3, lowering.libraries).dump_to_object_file(str(object_file))
    header_file.write_text(text, encoding="utf-8")
    return object_file, header_file
