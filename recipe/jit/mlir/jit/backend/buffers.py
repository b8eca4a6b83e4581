"""From tensors to buffers."""

from mlir import ir

from .. import schedule
from ..core.steps import Lowering
from ..errors import CompileError
from ..importers import source
from ..upstream import fusion, partial_writes
from . import casts

# Upstream's bufferization of this op reads a size that a static result does not have.
_CONCATENATE = """
    %functions = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %functions { transform.apply_patterns.tensor.decompose_concat } : !op"""

_BUFFERIZE = """
    convert-tensor-to-linalg,
    one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map
      allow-return-allocs-from-loops allow-unknown-ops}"""

_SPARSIFY = "sparsification-and-bufferization, sparse-storage-specifier-to-llvm, canonicalize"

_DEALLOCATE = "func.func(buffer-loop-hoisting), buffer-deallocation-pipeline, func.func(optimize-allocation-liveness)"


def bufferize(lowering: Lowering) -> None:
    """Frees buffers early where upstream's analysis is sound. The end of the call frees all others."""
    if lowering.find("tensor.concat"):
        lowering.transform("Concatenate by inserting slices", _CONCATENATE)
    casts.mark(lowering.module)
    lowering.passes("Bufferize", _BUFFERIZE)
    partial_writes.release(lowering.module)
    casts.copy(lowering.module)
    lowering.passes("Simplify", "canonicalize, cse, canonicalize")
    lowering.refuse([op for op in lowering.find() if _has_tensors(op)])
    schedule.on_new_buffers(lowering)
    if lowering.find("async."):
        return
    before = source.copy(lowering.module)
    try:
        lowering.passes("Free buffers after their last use", _DEALLOCATE)
    except CompileError:
        # The source frees buffers itself, or has loops made of branches.
        lowering.module = before


def sparsify(lowering: Lowering) -> None:
    lowering.passes("Spell out named ops", "linalg-generalize-named-ops")
    fusion.fuse(lowering)
    casts.mark(lowering.module)
    lowering.passes("Write the loops over sparse tensors, and bufferize", _SPARSIFY)
    partial_writes.release(lowering.module)
    casts.copy(lowering.module)


def _has_tensors(op: ir.Operation) -> bool:
    return any(isinstance(v.type, ir.RankedTensorType | ir.UnrankedTensorType) for v in (*op.operands, *op.results))


def is_sparse(op: ir.Operation) -> bool:
    values = [*op.results, *(value for region in op.regions for block in region for value in block.arguments)]
    return any(isinstance(v.type, ir.RankedTensorType) and "#sparse_tensor" in str(v.type.encoding) for v in values)
