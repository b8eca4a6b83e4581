"""The way from the source's dialects to LLVM's. Nothing here knows how the result is called."""

from mlir import ir
from mlir.distribution import runtime_libs

from . import casts, literals, preparing, schedule, sizes, source, tasks, tosa
from .editing import symbol
from .errors import CompileError
from .signature import public_functions
from .steps import Lowering

_DECOMPOSE = """
    %softmax = transform.structured.match ops{["linalg.softmax"]} in %root : (!op) -> !op
    transform.structured.decompose_interface %softmax : (!op) -> !op
    %packs = transform.structured.match ops{["linalg.pack"]} in %root : (!op) -> !transform.op<"linalg.pack">
    transform.structured.lower_pack %packs : (!transform.op<"linalg.pack">)
      -> (!transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">, !transform.op<"linalg.transpose">)
    %unpacks = transform.structured.match ops{["linalg.unpack"]} in %root : (!op) -> !transform.op<"linalg.unpack">
    transform.structured.lower_unpack %unpacks : (!transform.op<"linalg.unpack">)
      -> (!transform.op<"tensor.empty">, !transform.op<"linalg.transpose">, !transform.op<"tensor.collapse_shape">,
          !transform.op<"tensor.extract_slice">)"""

# Upstream's bufferization of this op reads a size that a static result does not have.
_CONCATENATE = """
    %functions = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %functions { transform.apply_patterns.tensor.decompose_concat } : !op"""

_BUFFERIZE = """
    convert-tensor-to-linalg,
    one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map
      allow-return-allocs-from-loops allow-unknown-ops}"""

_SPARSIFY = """
    linalg-generalize-named-ops, linalg-fuse-elementwise-ops, sparsification-and-bufferization,
    sparse-storage-specifier-to-llvm, canonicalize"""

_DEALLOCATE = "func.func(buffer-loop-hoisting), buffer-deallocation-pipeline, func.func(optimize-allocation-liveness)"

# No pass applies these patterns.
_VECTORS = """
    %functions = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %functions {
      transform.apply_patterns.vector.lower_scan
      transform.apply_patterns.vector.transfer_permutation_patterns
    } : !op"""

_LOOPS = """
    convert-bufferization-to-memref, expand-realloc, convert-linalg-to-loops,
    func.func(lower-vector-mask, lower-vector-multi-reduction), convert-vector-to-scf{full-unroll},
    memref-expand, expand-strided-metadata, lower-affine, affine-expand-index-ops,
    convert-complex-to-standard, canonicalize"""

_ASYNC = """
    async-func-to-async-runtime, async-to-async-runtime, async-runtime-ref-counting, async-runtime-ref-counting-opt,
    convert-async-to-llvm"""

# What LLVM has no intrinsic for is left to libm, whose calls take vectors apart: hence a second pass over vectors.
_LLVM = """
    convert-math-to-funcs{min-width-of-fpowi-exponent=33}, convert-scf-to-cf,
    convert-vector-to-llvm{vector-contract-lowering=outerproduct},
    convert-math-to-llvm{approximate-log1p=false}, convert-math-to-libm, convert-vector-to-llvm,
    convert-to-llvm, reconcile-unrealized-casts"""


def lower(lowering: Lowering, threads: int) -> list[str]:
    """Gives the new symbols of the public functions, in order."""
    symbols = to_linalg(lowering)
    if lowering.find("async."):
        threads = 1  # a task that waited for more tasks could starve the pool
    if any(map(is_sparse, lowering.find())):
        casts.mark(lowering.module)
        lowering.passes("Write the loops over sparse tensors, and bufferize", _SPARSIFY)
        casts.copy(lowering.module)
    else:
        schedule.on_tensors(lowering)
        bufferize(lowering)
    schedule.on_buffers(lowering, threads)
    to_loops(lowering)
    schedule.on_loops(lowering, threads)
    to_llvm(lowering)
    return symbols


def lower_with(lowering: Lowering, pipeline: str) -> list[str]:
    """As `lower`, with the user's passes."""
    names = [symbol(function) for function in public_functions(lowering.module)]
    lowering.rewrite("Keep tensor arguments from being written", preparing.protect_arguments)
    lowering.rewrite("Check dynamic sizes", sizes.check, lowering.origin)
    sizes.blame(lowering.module)
    text = pipeline.strip()
    anchored = text.startswith(("builtin.module(", "any(")) and text.endswith(")")
    lowering.passes("Your pipeline", text.partition("(")[2][:-1] if anchored else text)
    preparing.drop_scripts(lowering.module)
    if any(sizes.PREFIX in str(op) for op in lowering.find("cf.assert")):
        lowering.passes("Lower the checks", "convert-to-llvm, reconcile-unrealized-casts")
    _finish(lowering)
    renamed = preparing.rename_functions(lowering.module)
    if lost := [name for name in names if name not in renamed]:
        raise CompileError(f"{lowering.origin}: the pipeline removed or renamed the function {lost[0]!r}")
    return [renamed[name] for name in names]


def to_linalg(lowering: Lowering) -> list[str]:
    """Leaves linalg on tensors or memrefs, with its sizes checked. Gives the symbols of the public functions."""
    preparing.drop_scripts(lowering.module)
    preparing.mark_closed(lowering.module)
    preparing.rename_functions(lowering.module)
    symbols = [symbol(function) for function in public_functions(lowering.module)]
    lowering.rewrite("Keep tensor arguments from being written", preparing.protect_arguments)
    # Nothing may be canonicalized before the checks are in: it takes for granted that sizes agree.
    lowering.passes("Inline", "inline{default-pipeline=}, symbol-dce, lower-affine")
    if lowering.find("tosa."):
        tosa.to_linalg(lowering)
    lowering.passes("Elementwise ops to linalg", "convert-elementwise-to-linalg")
    preparing.rename_globals(lowering.module)
    if lowering.find("ml_program.global_load"):
        lowering.rewrite("Copy the values of variables", preparing.copy_variables)
    if lowering.find("linalg.softmax", "linalg.pack", "linalg.unpack"):
        lowering.transform("Decompose compound ops", _DECOMPOSE)
    lowering.rewrite("Check dynamic sizes", sizes.check, lowering.origin)
    lowering.passes("Simplify", "resolve-ranked-shaped-type-result-dims, canonicalize, cse, canonicalize")
    lowering.refuse(lowering.find("tosa."))
    sizes.blame(lowering.module)
    return symbols


def bufferize(lowering: Lowering) -> None:
    """Frees buffers early where upstream's analysis is sound. The end of the call frees all others."""
    if lowering.find("tensor.concat"):
        lowering.transform("Concatenate by inserting slices", _CONCATENATE)
    casts.mark(lowering.module)
    lowering.passes("Bufferize", _BUFFERIZE)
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


def to_loops(lowering: Lowering) -> None:
    if lowering.find("vector."):
        lowering.transform("Simplify vector ops", _VECTORS)
    lowering.passes("To loops", _LOOPS)


def to_llvm(lowering: Lowering) -> None:
    if lowering.find("async."):
        lowering.rewrite("Let tasks fail", tasks.guard)
        lowering.passes("Tasks to coroutines", _ASYNC)
    lowering.passes("To the LLVM dialect", _LLVM)
    _finish(lowering)


def _has_tensors(op: ir.Operation) -> bool:
    return any(isinstance(v.type, ir.RankedTensorType | ir.UnrankedTensorType) for v in (*op.operands, *op.results))


def is_sparse(op: ir.Operation) -> bool:
    values = [*op.results, *(value for region in op.regions for block in region for value in block.arguments)]
    return any(isinstance(v.type, ir.RankedTensorType) and "#sparse_tensor" in str(v.type.encoding) for v in values)


def _finish(lowering: Lowering) -> None:
    known = ("llvm.", "omp.", "x86vector.", "builtin.module", "gpu.binary", "gpu.launch_func")
    lowering.refuse([op for op in lowering.find() if not op.name.startswith(known)])
    literals.flatten(lowering.module)
    lowering.libraries += runtime_libs()
