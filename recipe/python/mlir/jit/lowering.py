"""The way from the source's dialects to LLVM's. Nothing here knows how the result is called."""

from mlir import ir
from mlir.distribution import runtime_libs

from . import schedule, sizes, source
from .editing import body, children, definitions, identifier, rename, symbol
from .errors import CompileError
from .signature import public_functions
from .steps import Lowering

_TOSA = """
    func.func(tosa-convert-integer-type-to-signless), tosa-to-mlprogram,
    func.func(tosa-optional-decompositions, tosa-infer-shapes, tosa-make-broadcastable, tosa-to-scf,
      tosa-to-linalg-named, tosa-to-linalg, tosa-to-arith{include-apply-rescale}, tosa-to-tensor),
    reconcile-unrealized-casts"""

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

_BUFFERIZE = """
    convert-tensor-to-linalg,
    one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map
      allow-return-allocs-from-loops allow-unknown-ops},
    canonicalize, cse, canonicalize"""

_SPARSIFY = """
    linalg-generalize-named-ops, linalg-fuse-elementwise-ops, sparsification-and-bufferization,
    sparse-storage-specifier-to-llvm, canonicalize"""

_DEALLOCATE = "func.func(buffer-loop-hoisting), buffer-deallocation-pipeline, func.func(optimize-allocation-liveness)"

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
    if "#sparse_tensor" in lowering.steps[-1].ir:
        lowering.passes("Write the loops over sparse tensors, and bufferize", _SPARSIFY)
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
    lowering.rewrite("Keep tensor arguments from being written", protect_arguments)
    lowering.rewrite("Check dynamic sizes", sizes.check, lowering.origin)
    sizes.blame(lowering.module)
    text = pipeline.strip()
    anchored = text.startswith(("builtin.module(", "any(")) and text.endswith(")")
    lowering.passes("Your pipeline", text.partition("(")[2][:-1] if anchored else text)
    _drop_scripts(lowering.module)
    if any(sizes.PREFIX in str(op) for op in lowering.find("cf.assert")):
        lowering.passes("Lower the checks", "convert-to-llvm, reconcile-unrealized-casts")
    _finish(lowering)
    renamed = _rename(lowering.module)
    if lost := [name for name in names if name not in renamed]:
        raise CompileError(f"{lowering.origin}: the pipeline removed or renamed the function {lost[0]!r}")
    return [renamed[name] for name in names]


def to_linalg(lowering: Lowering) -> list[str]:
    """Leaves linalg on tensors or memrefs, with its sizes checked. Gives the symbols of the public functions."""
    _drop_scripts(lowering.module)
    _rename(lowering.module)
    symbols = [symbol(function) for function in public_functions(lowering.module)]
    lowering.rewrite("Keep tensor arguments from being written", protect_arguments)
    # Nothing may be canonicalized before the checks are in: it takes for granted that sizes agree.
    lowering.passes("Inline", "inline{default-pipeline=}, symbol-dce, lower-affine, convert-elementwise-to-linalg")
    if lowering.find("tosa."):
        lowering.passes("TOSA to linalg", _TOSA)
    if lowering.find("linalg.softmax", "linalg.pack", "linalg.unpack"):
        lowering.transform("Decompose compound ops", _DECOMPOSE)
    lowering.rewrite("Check dynamic sizes", sizes.check, lowering.origin)
    lowering.passes("Simplify", "resolve-ranked-shaped-type-result-dims, canonicalize, cse, canonicalize")
    lowering.refuse(lowering.find("tosa."))
    sizes.blame(lowering.module)
    return symbols


def bufferize(lowering: Lowering) -> None:
    """Frees buffers early where upstream's analysis is sound. The end of the call frees all others."""
    lowering.passes("Bufferize", _BUFFERIZE)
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
        lowering.passes("Tasks to coroutines", _ASYNC)
    lowering.passes("To the LLVM dialect", _LLVM)
    _finish(lowering)


def protect_arguments(module: ir.Module) -> None:
    for function in public_functions(module):
        arguments = body(function).arguments
        old = function.attributes["arg_attrs"] if "arg_attrs" in function.attributes else [[]] * len(arguments)
        new = [{named.name: named.attr for named in attributes} for attributes in old]
        for argument, attributes in zip(arguments, new, strict=True):
            if isinstance(argument.type, ir.RankedTensorType):
                attributes["bufferization.writable"] = ir.BoolAttr.get(False)
        function.attributes["arg_attrs"] = ir.ArrayAttr.get([ir.DictAttr.get(attributes) for attributes in new])


def _has_tensors(op: ir.Operation) -> bool:
    return any(isinstance(v.type, ir.RankedTensorType | ir.UnrankedTensorType) for v in (*op.operands, *op.results))


def _drop_scripts(module: ir.Module) -> None:
    for op in children(module.body):
        if op.name.startswith("transform.") or "transform.with_named_sequence" in op.attributes:
            op.erase()


def _rename(module: ir.Module) -> dict[str, str]:
    """A function may be called `free`, `expf` or something that no linker takes."""
    renamed = {}
    for number, op in enumerate(definitions(module, "func.func", "llvm.func")):
        name = symbol(op)
        renamed[name] = f"f{number}.{identifier(name)}"
        rename(module, op, renamed[name])
    return renamed


def _finish(lowering: Lowering) -> None:
    known = ("llvm.", "omp.", "x86vector.", "builtin.module", "gpu.binary", "gpu.launch_func")
    lowering.refuse([op for op in lowering.find() if not op.name.startswith(known)])
    lowering.libraries += runtime_libs()
