"""Move the assertions of a linalg op or a parallel loop to loops of their own, which run before it.

Those loops compute only what the assertions need, such as the tokens of an embedding and not its rows. The op itself
can then be fused, vectorised, shared among threads or run on a GPU.
"""

from collections.abc import Iterable

from mlir import ir

from ...core.editing import body, captures, children, clone, producer, replace, users, walk
from . import aliasing, divisions, loops, maps, shapes, views
from .aliasing import LOADS, SCALAR, STORES, written
from .reading import Mixed, blocks, indexing_maps, integer, is_ranked, last, operands, owner, parent
from .writing import Writer

PARALLEL = ("scf.parallel", "scf.forall")

REHEARSAL = "jit.rehearsal"
"""Marks the loops that are written here. It numbers the arrays that they read, or CSE would compare every pair."""

Models = dict[ir.Value, ir.Value]
"""For an array, the earliest one that is known to have its sizes."""

_ROLLED = "#llvm.loop_annotation<interleave = <count = 1 : i32>, unroll = <disable = true>>"  # to save LLVM's time

_PURE = (*SCALAR, "tensor.", "scf.", "affine.", "linalg.", "vector.", "ub.", "cf.assert", *LOADS, *views.VIEWS)
_UNKNOWN = ("vector.print", "vector.scatter", "vector.compressstore", "affine.vector_")


def lift(module: ir.Module, parallel: bool) -> None:
    """With `parallel`, also from parallel loops."""
    roots: dict[ir.Operation, None] = {}
    for op in walk(module.operation, "cf.assert"):
        outer = []
        while (op := parent(op)).name not in ("builtin.module", "gpu.launch", "gpu.module"):
            outer += [op] if indexing_maps(op) or (parallel and op.name in PARALLEL) else []
        for root in outer if op.name == "builtin.module" else ():
            roots.pop(root, None)  # so that it comes after all that it contains
            roots[root] = None
    constants = _constants(module) if roots else set()
    models: Models = {}
    numbers: dict[frozenset[ir.Value], int] = {}
    for root in roots:
        # What depends only on constants runs once, before the call, and takes its assertions along.
        if not (len(root.results) and root.results[0] in constants):
            _lift(root, models, numbers)


def _constants(module: ir.Module) -> set[ir.Value]:
    found: set[ir.Value] = set()
    for function in children(module.body):
        for op in (op for block in blocks(function) for op in children(block)):
            pure = op.name.startswith(("arith.", "math.", "complex.", "linalg.", "tensor."))
            if pure and found.issuperset(operands(op)) and found.issuperset(captures(op)):
                found.update(op.results)
    return found


class _Slice:
    """The ops in `root` that some assertions depend on, and the arguments of its body that they use."""

    def __init__(self, root: ir.Operation, inside: set[ir.Operation], assertions: Iterable[ir.Operation]) -> None:
        self.ops: set[ir.Operation] = set()
        self.arguments: set[int] = set()
        pending, seen = list(assertions), set()
        while pending:
            if (op := pending.pop()) in self.ops or op not in inside:
                continue
            self.ops.add(op)
            pending.append(parent(op))
            values = operands(op)[:3] if op.name == "scf.for" else operands(op)
            while values:
                if (value := values.pop()) in seen:
                    continue
                seen.add(value)
                source, is_argument = owner(value), producer(value) is None
                if source == root:
                    self.arguments.add(ir.BlockArgument(value).arg_number)
                elif source in inside:
                    pending.append(source)
                    if not (is_argument and source.name == "scf.for" and value == body(source).arguments[0]):
                        pending += [last(block) for block in blocks(source)]
                        values += operands(source)
            pending += [last(block) for block in blocks(op)] if op.name == "scf.while" else []

    @property
    def may_trap(self) -> bool:
        return any(op.name in divisions.ALL or not op.name.startswith((*SCALAR, "cf.assert")) for op in self.ops)


def _lift(root: ir.Operation, models: Models, numbers: dict[frozenset[ir.Value], int]) -> None:
    ops = walk(root)[1:]
    assertions, inside = [op for op in ops if op.name == "cf.assert"], set(ops)
    if not assertions or not all(op.name.startswith((*_PURE, *STORES)) for op in ops):
        return
    if any(op.name.startswith(_UNKNOWN) for op in ops) or any(map(_is_sparse, captures(root))):
        return
    whole, structured = _Slice(root, inside, assertions), root.name not in PARALLEL
    free = len(root.operands) - len(last(body(root)).operands) if structured else len(loops.bounds(root))
    if any(argument >= free for argument in whole.arguments) or any(map(written, whole.ops)):
        return
    if (exposed := aliasing.exposed(root, ops, whole.ops, whole.arguments if structured else set())) is None:
        return

    # Assertions that depend on different loops, as on the two axes of an image, need not be nested.
    sets: dict[frozenset[int], list[ir.Operation]] = {}
    for assertion in assertions:
        part = whole if whole.may_trap else _Slice(root, inside, [assertion])
        sets.setdefault(_loops(root, part), []).append(assertion)
    for used, members in sets.items():
        if (loop := _rehearse(root, _Slice(root, inside, members), used, models)) is not None:
            number = numbers.setdefault(frozenset(filter(is_ranked, captures(loop))), len(numbers))
            loop.attributes[REHEARSAL] = ir.IntegerAttr.get(ir.IndexType.get(), number)
    for op, positions in exposed:
        aliasing.disarm(op, positions)
    for op in reversed(ops):
        is_spent = op in whole.ops and len(op.results) and not len(op.regions) and not any(map(users, op.results))
        if op.name == "cf.assert" or is_spent:
            op.erase()


def _is_sparse(value: ir.Value) -> bool:
    return isinstance(value.type, ir.RankedTensorType) and value.type.encoding is not None


def _loops(root: ir.Operation, part: _Slice) -> frozenset[int]:
    """The loops along which the slice varies."""
    if root.name in PARALLEL:
        return frozenset(part.arguments)
    nodes = [node for argument in part.arguments for node in maps.results(indexing_maps(root)[argument])]
    counters = [op for op in part.ops if op.name == "linalg.index"]
    return frozenset(
        [*(loop for node in nodes for loop in maps.operands(node)), *(integer(op, "dim") for op in counters)]
    )


def _model(array: ir.Value, models: Models) -> ir.Value:
    """Upstream would trace a size back through the same ops again for each loop."""
    path = [array]
    while path[-1] not in models and (source := shapes.destination(path[-1])) is not None:
        path.append(source)
    models.update(dict.fromkeys(path, models.get(path[-1], path[-1])))
    return models[array]


def _ranges(root: ir.Operation, writer: Writer, models: Models) -> list[tuple[Mixed, Mixed, Mixed]]:
    if root.name in PARALLEL:
        return loops.bounds(root)
    axes = {
        node.number: (_model(operand, models), axis)
        for operand, map in zip(operands(root), indexing_maps(root), strict=True)
        for axis, node in enumerate(maps.results(map))
        if node.kind == "operand"
    }
    return [(0, writer.size(*axes[loop]), 1) for loop in range(len(axes))]


def _rehearse(root: ir.Operation, part: _Slice, used: frozenset[int], models: Models) -> ir.Operation | None:
    """Gives the outer loop. Where nothing can trap, the loops collect flags, which lets LLVM vectorise them."""
    writer, steps = Writer(root), [op for op in children(body(root)) if op in part.ops]
    deferred = [] if part.may_trap else [op for op in steps if op.name == "cf.assert"]
    flags = [writer.constant(1, ir.IntegerType.get_signless(1)) for _ in deferred]
    at, results, outermost = list[ir.Value](), None, None
    for number, (start, stop, step) in enumerate(_ranges(root, writer, models)):
        once = writer.arith("minsi", writer.value(stop), writer.arith("addi", writer.value(start), 1))
        end, loop = writer.before, writer.loop(start, stop if number in used else once, step, flags)
        loop.attributes["loop_annotation"] = ir.Attribute.parse(_ROLLED)
        outermost = loop if outermost is None else outermost
        for position, result in enumerate(loop.results if at else ()):
            end.operands[position] = result
        results = list(loop.results) if results is None else results
        counter, *flags = list[ir.Value](body(loop).arguments)
        at.append(counter)

    values: dict[ir.Value, ir.Value] = {
        body(root).arguments[number]: _argument(root, number, at, writer) for number in sorted(part.arguments)
    }
    for op in steps:
        if op in deferred:
            position = deferred.index(op)
            flags[position] = writer.arith("andi", flags[position], values.get(op.operands[0], op.operands[0]))
            if at:
                writer.before.operands[position] = flags[position]
            continue
        # A branch is copied whole. What only its other ops use stands in as poison, until they are dropped as dead.
        unneeded = [value for value in captures(op) if value not in values and _home(value) == root]
        values.update({value: writer.op("ub.poison", [], value.type) for value in unneeded})
        copy = clone(op, writer.before, values)
        for old, new in reversed(list(zip(walk(op), walk(copy), strict=True))):
            if new.name == "linalg.index" and root.name not in PARALLEL:
                values[old.result] = at[integer(old, "dim")]
                replace(new, [values[old.result]])
            elif old not in part.ops and not indexing_maps(parent(old)) and (old.name == "cf.assert" or written(old)):
                new.erase()
    for op, flag in zip(deferred, flags if results is None else results, strict=True):
        clone(op, root, {op.operands[0]: flag})
    return outermost


def _home(value: ir.Value) -> ir.Operation:
    """The op in whose region the value is defined."""
    return owner(value) if producer(value) is None else parent(owner(value))


def _argument(root: ir.Operation, number: int, at: list[ir.Value], writer: Writer) -> ir.Value:
    if root.name in PARALLEL:
        return at[number]
    operand, map = root.operands[number], indexing_maps(root)[number]
    if not is_ranked(operand):
        return operand
    indices = [
        at[node.number]
        if node.kind == "operand"
        else writer.op("affine.apply", at, ir.IndexType.get(), map=maps.extract(map, axis))
        for axis, node in enumerate(maps.results(map))
    ]
    return writer.load(operand, indices)
