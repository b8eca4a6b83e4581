"""The rule for each op, and the walk that applies them."""

from collections.abc import Callable

from mlir import ir

from ...core.editing import body, children
from ..sizes import PREFIX
from . import divisions, indices, loops, shapes, sizes, vectors, views
from .checker import WRAPPERS, Checker
from .hoisting import Frame
from .reading import depth, is_ranked

Rule = Callable[[Checker, ir.Operation], None]


def _named(dialect: str, names: str, rule: Rule) -> dict[str, Rule]:
    return {f"{dialect}.{name}": rule for name in names.split()}


def _assertion(check: Checker, op: ir.Operation) -> None:
    """One of the source's, or of an earlier stage's."""
    message = op.attributes["msg"]
    if check.blame is not None and ir.StringAttr(message).value_bytes.startswith(PREFIX.encode()):
        op.attributes["msg"] = ir.StringAttr.get(ir.StringAttr(message).value + check.blame.advice([op.operands[0]]))
    check.facts.learn(check.values.conditions(op.operands[0], True))


KERNEL_RULES: dict[str, Rule] = {
    **_named("tensor", "extract insert", indices.access),
    **_named("memref", "load store atomic_rmw generic_atomic_rmw", indices.access),
    **_named("affine", "load store", indices.affine_access),
    **dict.fromkeys(("tensor.dim", "memref.dim"), indices.dimension),
    **dict.fromkeys(divisions.UNSIGNED, divisions.unsigned),
    **dict.fromkeys(divisions.SIGNED, divisions.signed),
    **dict.fromkeys(divisions.REMAINDERS, divisions.remainder),
    "math.ipowi": divisions.power,
    "cf.assert": _assertion,
}
"""Those that also apply in a hand-written kernel for a GPU."""

RULES: dict[str, Rule] = {
    **KERNEL_RULES,
    **dict.fromkeys(set(shapes.ALLOCATIONS) - {"tensor.generate"}, sizes.allocation),
    **dict.fromkeys(("memref.copy", "bufferization.materialize_in_destination"), sizes.copy),
    **dict.fromkeys(("tensor.expand_shape", "memref.expand_shape"), sizes.expansion),
    **dict.fromkeys(("tensor.reshape", "memref.reshape"), sizes.reshape),
    **_named("tensor", "extract_slice insert_slice parallel_insert_slice", sizes.slice),
    "tensor.cast": sizes.cast,
    "tensor.collapse_shape": sizes.collapse,
    "tensor.concat": sizes.concatenation,
    "tensor.scatter": sizes.scatter,
    "memref.subview": sizes.slice,
    "memref.cast": views.cast,
    "memref.collapse_shape": views.collapse,
    "memref.reinterpret_cast": views.reinterpretation,
    "memref.view": views.view,
    **_named("linalg", "pack unpack", sizes.pack),
    "linalg.softmax": sizes.softmax,
    "linalg.index": loops.position,
    **_named("affine", "apply min max", indices.application),
    **_named("affine", "vector_load vector_store", vectors.contiguous),
    "affine.if": indices.condition,
    "affine.delinearize_index": indices.delinearization,
    **_named("vector", "load store maskedload maskedstore expandload compressstore", vectors.contiguous),
    **_named("vector", "transfer_read transfer_write", vectors.transfer),
    **_named("vector", "gather scatter", vectors.scattered),
    **_named("vector", "extract insert extractelement insertelement", indices.lane),
    "vector.type_cast": views.alignment,
    "vector.create_mask": vectors.mask,
}

_LOOPS: dict[str, Callable[[Checker, ir.Operation, Frame], None]] = {
    **dict.fromkeys(("scf.for", "scf.parallel", "scf.forall"), loops.counted),
    **dict.fromkeys(("tensor.generate", "tensor.pad"), loops.generator),
    "affine.for": loops.affine_for,
    "affine.parallel": loops.affine_parallel,
}


def apply(check: Checker, builtin: bool) -> None:
    """To the function that `check` is at. `builtin` is as in `add`."""
    function, check.builtin = check.op, builtin
    if check.in_kernel and not builtin:
        return
    ops = children(body(function))
    for argument in body(function).arguments if check.blame is not None else ():
        if is_ranked(argument):
            check.possible(check.shape(argument))
    _Walk(check).region(function.regions[0], ops)


class _Walk:
    def __init__(self, check: Checker) -> None:
        self.check = check
        self.rules = KERNEL_RULES if check.in_kernel else RULES

    def region(self, region: ir.Region, first: list[ir.Operation] | None = None) -> None:
        """Only the first block is sure to have run before another."""
        for number, block in enumerate(region.blocks):
            if number:
                with self.check.facts.scope():
                    self.ops(children(block))
            else:
                self.ops(children(block) if first is None else first)

    def ops(self, ops: list[ir.Operation]) -> None:
        check = self.check
        for op in ops:
            check.op, name = op, op.name
            arrays = [result for result in op.results if is_ranked(result)]
            dynamic = [array for array in arrays if not ir.ShapedType(array.type).has_static_shape]
            if dynamic and name.startswith(("arith.", "math.", "complex.")):
                sizes.elementwise(check, op)
            if name in self.rules:
                self.rules[name](check, op)
            if len(op.regions):
                self.regions(op)
            for array in dynamic:
                shapes.infer(check, op, array)
            if check.builtin and not check.in_kernel and name in ("tensor.dim", "memref.dim"):
                # Upstream would trace each size back through all the ops before it.
                first = check.facts.holder(check.terms([op.result])[0], op.result)
                if first != op.result:
                    op.result.replace_all_uses_with(first)

    def regions(self, op: ir.Operation) -> None:
        check = self.check
        if op.name == "gpu.launch":
            apply(Checker(op, check.describe), check.builtin)
            return
        if op.name in WRAPPERS:
            self.region(op.regions[0])
            return
        frame = Frame(op, depth(op) + 1)
        if op.name in _LOOPS:
            _LOOPS[op.name](check, op, frame)
        elif op.name.startswith("linalg.") and not check.in_kernel:
            loops.structured(check, op, frame)
        check.frames.append(frame)
        for number, region in enumerate(op.regions):
            with check.facts.scope():
                check.facts.learn([-term - 1 for term in frame.empty or ()], equalities=False)
                if op.name == "scf.if":
                    check.facts.learn(check.values.conditions(op.operands[0], not number), equalities=False)
                self.region(region)
        check.frames.pop()
