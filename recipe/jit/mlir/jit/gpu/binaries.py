"""The steps that begin and end the lowering of kernels for either target."""

from mlir import ir
from mlir._mlir_libs import _mlirDialectsGPU

from ..core.steps import Lowering
from ..upstream import device_arithmetic
from . import guards, indices

_TO_LOOPS = """
    inline, convert-linalg-to-loops, convert-vector-to-scf{full-unroll},
    fold-memref-alias-ops, expand-strided-metadata, lower-affine, affine-expand-index-ops,
    convert-complex-to-standard"""


def to_loops(device: Lowering) -> None:
    """Leaves loops of plain arithmetic, in which every access and division is checked."""
    device.passes("Kernels to loops", _TO_LOOPS)
    indices.to_arith(device.module)
    device_arithmetic.order_zeros(device.module)
    device.passes("Simplify the kernels' arithmetic", "arith-expand, canonicalize, cse")
    device.rewrite("Check the kernels' indices and divisors", guards.add, device.origin)
    device.passes("Drop the checks that cannot fail", "canonicalize, cse")


def serialise(device: Lowering) -> list[bytes]:
    """The SPIR-V of each gpu.module."""
    device.passes("Serialise the kernels", "gpu-module-to-binary{format=isa}")
    objects = (ir.ArrayAttr(op.attributes["objects"])[0] for op in device.find("gpu.binary"))
    return [_mlirDialectsGPU.ObjectAttr(each).object for each in objects]
