"""The steps that begin and end the lowering of kernels for either target."""

from mlir._mlir_libs import _mlirDialectsGPU

from ..core.steps import Lowering

TO_LOOPS = """
    inline, convert-linalg-to-loops, convert-vector-to-scf{full-unroll},
    fold-memref-alias-ops, expand-strided-metadata, lower-affine, affine-expand-index-ops,
    convert-complex-to-standard, arith-expand, canonicalize, cse"""


def serialise(device: Lowering) -> list[bytes]:
    """The PTX or SPIR-V of each gpu.module."""
    device.passes("Serialise the kernels", "gpu-module-to-binary{format=isa}")
    return [_mlirDialectsGPU.ObjectAttr(op.attributes["objects"][0]).object for op in device.find("gpu.binary")]
