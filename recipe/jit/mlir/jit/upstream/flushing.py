"""With x86's bf16 instructions, LLVM flushes subnormal numbers that it only moves.

It takes a bf16 from one block to the next as f32, and rounds that back with an instruction that flushes.
It also aborts on loading a vector of 9 or 17 of them.
"""

from mlir import ir

from .. import targets
from ..core.editing import definitions, walk
from ..core.terms import element

_FLUSHING = ("avx512bf16", "avxneconvert")


def forbid(module: ir.Module) -> None:
    """For code that runs on this machine, unless the source itself names such an instruction."""
    if targets.host_features().isdisjoint(_FLUSHING):
        return
    ops, half = walk(module.operation), ir.BF16Type.get()
    if not any(element(value.type) == half for op in ops for value in op.results):
        return
    names = (str(op.attributes["intrin"]) if op.name == "llvm.call_intrinsic" else op.name for op in ops)
    symbols = (str(op.attributes["sym_name"]) for op in ops if op.name == "llvm.func")
    if any("inline_asm" in name or ("x86" in name and "bf16" in name) for name in (*names, *symbols)):
        return
    features = [f'"{feature}"' for feature in (*targets.host("Features").split(","), *(f"-{x}" for x in _FLUSHING))]
    attribute = ir.Attribute.parse(f"#llvm.target_features<[{', '.join(features)}]>")
    for function in definitions(module, "llvm.func"):
        if "target_features" not in function.attributes and "target_cpu" not in function.attributes:
            function.attributes["target_features"] = attribute
