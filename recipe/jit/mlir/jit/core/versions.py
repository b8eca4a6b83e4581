"""What MLIR 21 and 22 spell differently."""

from functools import cache

from mlir import ir


def _parses(text: str) -> bool:
    try:
        ir.Module.parse(text, ir.Context())
    except ir.MLIRError:
        return False
    return True


@cache
def fuse_keyword() -> str:
    """What precedes the sizes of `transform.structured.fuse`."""
    script = """transform.sequence failures(propagate) {
      ^bb0(%op: !transform.any_op):
        transform.structured.fuse %op tile_sizes [0] : (!transform.any_op) -> !transform.any_op
      }"""
    return "tile_sizes " if _parses(script) else ""


@cache
def launch_module() -> str:
    """The attribute of `gpu.launch` that names the module to outline it into."""
    from mlir.dialects import gpu

    return "kernelModule" if hasattr(gpu.LaunchOp, "kernelModule") else "module"
