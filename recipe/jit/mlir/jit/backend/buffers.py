"""From tensors to buffers."""

from mlir import ir

from .. import frontend
from ..core.signature import is_row_major
from ..core.steps import Lowering
from ..errors import CompileError, place
from ..upstream import alias_sets, empty_pads, empty_reshapes, fusion, ownership, partial_writes, unit_axes, views
from . import casts, fills, lifetimes, literals, splats

# Upstream's bufferization of this op reads a size that a static result does not have.
_CONCATENATE = """
    %functions = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %functions { transform.apply_patterns.tensor.decompose_concat } : !op"""

_BUFFERIZE = """
    convert-tensor-to-linalg,
    one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map
      allow-return-allocs-from-loops allow-unknown-ops}"""

_SPARSIFY = "sparsification-and-bufferization, sparse-storage-specifier-to-llvm, canonicalize"


def bufferize(lowering: Lowering) -> None:
    """Frees buffers early where that is safe. The end of the call frees all others."""
    lowering.refuse([op for op in lowering.find("memref.alloc") if _has_layout(op)])
    if lowering.find("tensor.concat"):
        lowering.transform("Concatenate by inserting slices", _CONCATENATE)
    empty_pads.generate(lowering.module)
    empty_reshapes.allocate(lowering.module)
    splats.fill(lowering.module)
    unit_axes.spell_out(lowering.module)
    fills.unshare(lowering.module)
    alias_sets.limit(lowering.module)
    casts.mark(lowering.module)
    partial_writes.protect_transfers(lowering.module)
    lowering.passes("Bufferize", _BUFFERIZE)
    _repair(lowering)
    lowering.passes("Simplify", "canonicalize, cse, canonicalize")
    lowering.refuse([op for op in lowering.find() if _has_tensors(op)])
    lowering.rewrite("Fill only the border of padding", fills.narrow)
    _free(lowering)


def sparsify(lowering: Lowering) -> None:
    frontend.generalize(lowering)
    fusion.fuse(lowering)
    casts.mark(lowering.module)
    partial_writes.protect_transfers(lowering.module)
    lowering.passes("Write the loops over sparse tensors, and bufferize", _SPARSIFY)
    _repair(lowering)
    _free(lowering)


def _repair(lowering: Lowering) -> None:
    module = lowering.module
    for op in literals.lacking(module):
        raise CompileError(f"{place(op.location, lowering.origin)}: the source lacks the data of this dense_resource")
    partial_writes.release(module)
    literals.decode(module)
    casts.copy(module)
    unit_axes.spell_out(module)
    views.reshape(module)


def _free(lowering: Lowering) -> None:
    if lowering.find("bufferization.", "memref.realloc"):
        lowering.passes("Spell out allocations", "convert-bufferization-to-memref, expand-realloc")
    ownership.lift_branches(lowering)
    left = lifetimes.free(lowering.module)
    lowering.record("Free buffers after their last use", f"{lifetimes.__name__}.free")
    if left:
        ownership.deallocate(lowering)


def _has_layout(op: ir.Operation) -> bool:
    """Upstream allocates only row-major buffers, and some of its passes report another without failing."""
    return op.name in ("memref.alloc", "memref.alloca") and not is_row_major(ir.MemRefType(op.result.type))


def _has_tensors(op: ir.Operation) -> bool:
    return any(isinstance(v.type, ir.RankedTensorType | ir.UnrankedTensorType) for v in (*op.operands, *op.results))


def is_sparse(op: ir.Operation) -> bool:
    values = [*op.results, *(value for region in op.regions for block in region for value in block.arguments)]
    return any(isinstance(v.type, ir.RankedTensorType) and "#sparse_tensor" in str(v.type.encoding) for v in values)
