"""From linalg on buffers to loops, and on to the LLVM dialect."""

from mlir.distribution import runtime_libs

from ..core.steps import Lowering
from ..upstream import choices, negative_zeros, transfers
from . import atomics, layers, literals, tasks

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


def to_loops(lowering: Lowering) -> None:
    if lowering.layers is not None:
        lowering.layers += layers.add_marks(lowering)
    choices.number_cases(lowering.module)
    if lowering.find("vector."):
        choices.fix_rows(lowering.module)
        lowering.transform("Simplify vector ops", _VECTORS)
        transfers.protect(lowering.module)
    lowering.passes("To loops", _LOOPS)
    transfers.release(lowering.module)


def to_llvm(lowering: Lowering) -> None:
    atomics.spell_out(lowering.module)
    if lowering.find("async."):
        lowering.rewrite("Let tasks fail", tasks.guard)
        lowering.passes("Tasks to coroutines", _ASYNC)
    lowering.passes("To the LLVM dialect", _LLVM)
    # Most ops only build a memref's descriptor or take one apart, and all that follows takes time for each op.
    lowering.passes("Fold the descriptors", "canonicalize{region-simplify=disabled}, cse")
    finish(lowering)


def finish(lowering: Lowering) -> None:
    known = ("llvm.", "omp.", "x86vector.", "builtin.module", "gpu.binary", "gpu.launch_func")
    lowering.refuse([op for op in lowering.find() if not op.name.startswith(known)])
    literals.flatten(lowering.module)
    negative_zeros.keep(lowering.module)
    lowering.libraries += runtime_libs()
