"""With AVX-512's bf16 instructions, LLVM aborts on loading a vector of 9 or 17 of bf16."""

from mlir import ir

from ..core.editing import replace, splice, walk

_WHOLE = 8  # lanes in the smallest register


def split_loads(module: ir.Module) -> None:
    """Loads the lanes that do not fill a register one at a time."""
    for op in walk(module.operation, "llvm.load"):
        type = op.result.type
        if not isinstance(type, ir.VectorType) or str(type.element_type) != "bf16" or type.scalable:
            continue
        count, pointer = type.shape[0], op.operands[0].type
        if (whole := count - count % _WHOLE) in (0, count):
            continue
        text = f"""%head = llvm.load %at {{alignment = 2}} : {pointer} -> vector<{whole}xbf16>
          %v{whole} = llvm.shufflevector %head, %head {[n % whole for n in range(count)]} : vector<{whole}xbf16>"""
        for n in range(whole, count):
            text += f"""
              %at{n} = llvm.getelementptr %at[{n}] : ({pointer}) -> {pointer}, bf16
              %x{n} = llvm.load %at{n} : {pointer} -> bf16
              %n{n} = llvm.mlir.constant({n}) : i64
              %v{n + 1} = llvm.insertelement %x{n}, %v{n}[%n{n} : i64] : {type}"""
        replace(op, splice(op, text, at=op.operands[0]))
