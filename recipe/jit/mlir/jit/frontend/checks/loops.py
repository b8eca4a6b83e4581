"""Rules for the ops that have regions. Each tells what is known inside."""

from collections.abc import Sequence

from mlir import ir

from ...core.editing import body
from . import indices, maps, shapes, sizes
from .checker import SIZES, Checker
from .divisions import OVERFLOW
from .hoisting import Demand, Frame, hoist
from .reading import Mixed, indexing_maps, integer, is_ranked, items, mixed, operands, parent, segments, width
from .terms import Atom, Term, floordiv, greatest, least
from .values import leaf

_STEP = "a step is not positive in "


def bounds(op: ir.Operation) -> list[tuple[Mixed, Mixed, Mixed]]:
    """The start, stop and step of each counter of a loop of scf."""
    if op.name == "scf.for":
        return [(op.operands[0], op.operands[1], op.operands[2])]
    parts: Sequence[Sequence[Mixed]] = segments(op)
    if op.name == "scf.forall":
        names = ("staticLowerBound", "staticUpperBound", "staticStep")
        parts = [mixed(op, name, dynamic) for name, dynamic in zip(names, segments(op), strict=False)]
    return list(zip(parts[0], parts[1], parts[2], strict=True))


def _count(check: Checker, frame: Frame, counter: ir.Value, start: Term, stop: Term, step: Term) -> None:
    turns = floordiv(greatest(stop - start - 1, Term(0)), step)
    last, most = stop - 1 if step == Term(1) else start + turns * step, (1 << width(counter.type) - 1) - 1
    if not check.facts.proves(-stop - step + most + 1):
        check.require(OVERFLOW, [-last - step + most], unless=[start - stop])
    atom = leaf(counter, start.low, min(stop.high - 1, last.high))
    atom.relations = [stop - 1 - atom.term]
    check.values.terms[counter] = frame.count(atom, start, last)
    if not step.parts and step != Term(1):
        # It is a multiple of the step, which a proof about its last value needs to know.
        atom.relations.append(start + floordiv(stop - start - 1, step) * step - atom.term)
    frame.empty = [*(frame.empty or []), start - stop]


def _carry(check: Checker, op: ir.Operation) -> None:
    count = len(op.results)
    arguments = list(body(op).arguments)[-count:]
    for position, (argument, start) in enumerate(zip(arguments, operands(op)[-count:], strict=True) if count else ()):
        if is_ranked(start) and (op.name == "scf.forall" or shapes.keeps_shape(op, position)):
            check.values.shapes[argument] = check.shape(start)


def counted(check: Checker, op: ir.Operation, frame: Frame) -> None:
    doubtful = []
    for counter, given in zip(body(op).arguments, bounds(op), strict=False):
        start, stop, step = check.terms(given)
        if "unsignedCmp" in op.attributes and min(start.low, stop.low, step.low) < 0:
            check.require(_STEP, [step - 1], unless=[-step - 1])
            break
        if not check.facts.proves(step - 1):
            check.require(_STEP, [step])
            check.require(_STEP, [step - 1], unless=[start - stop])
            doubtful.append(given[2])
        _count(check, frame, counter, start, stop, step)
    # The turns of an empty loop may still be counted, by a division.
    first = 2 if op.name == "scf.for" else sum(map(len, segments(op)[:2]))
    for position, value in enumerate(operands(op)[first : first + len(bounds(op))], first):
        if any(isinstance(each, ir.Value) and each == value for each in doubtful):
            op.operands[position] = check.writer().arith("maxsi", value, 1)
    if op.name != "scf.parallel":
        _carry(check, op)


def _bound(check: Checker, map: ir.Attribute, given: list[ir.Value]) -> list[Term]:
    terms = indices.evaluate(check, maps.results(map), given)
    check.require(OVERFLOW, [bound for term in terms if not term.fits(64) for bound in indices.fitting(term)])
    return terms


def affine_for(check: Checker, op: ir.Operation, frame: Frame) -> None:
    low, high, _ = segments(op)
    start = greatest(*_bound(check, op.attributes["lowerBoundMap"], low))
    stop = least(*_bound(check, op.attributes["upperBoundMap"], high))
    _count(check, frame, body(op).arguments[0], start, stop, Term(integer(op, "step")))
    _carry(check, op)


def affine_parallel(check: Checker, op: ir.Operation, frame: Frame) -> None:
    count, ends = ir.AffineMapAttr(op.attributes["lowerBoundsMap"]).value.n_inputs, []
    for side, given, pick in (("lower", operands(op)[:count], greatest), ("upper", operands(op)[count:], least)):
        rest = iter(_bound(check, op.attributes[f"{side}BoundsMap"], given))
        lengths = ir.DenseIntElementsAttr(op.attributes[f"{side}BoundsGroups"])
        ends.append([pick(*(next(rest) for _ in range(lengths[n]))) for n in range(len(lengths))])
    for counter, start, stop, step in zip(body(op).arguments, *ends, items(op.attributes["steps"]), strict=True):
        _count(check, frame, counter, start, stop, Term(ir.IntegerAttr(step).value))


def generator(check: Checker, op: ir.Operation, frame: Frame) -> None:
    """Also tensor.pad, whose body runs for only some of the positions."""
    padding = op.name == "tensor.pad"
    (sizes.pad if padding else sizes.allocation)(check, op)
    shape = (shapes.padded if padding else shapes.allocated)(check, op)
    for counter, size in zip(body(op).arguments, shape, strict=True):
        check.values.terms[counter] = frame.count(leaf(counter, 0, size.high - 1), Term(0), size - 1)
    frame.empty = None if padding else [-size for size in shape]


def structured(check: Checker, op: ir.Operation, frame: Frame) -> None:
    """Of a linalg op."""
    attributes = indexing_maps(op)
    if not attributes or not all(is_ranked(value) for value in operands(op) if isinstance(value.type, ir.ShapedType)):
        return
    found: dict[int, Term] = {}
    computed = []
    for operand, attribute in zip(operands(op), attributes, strict=True):
        if attribute not in check.maps:
            check.maps[attribute] = maps.results(attribute)
        for result, size in zip(
            check.maps[attribute], check.shape(operand) if is_ranked(operand) else (), strict=False
        ):
            if result.kind == "operand":
                check.equal(found.setdefault(result.number, size), size)
            else:
                computed.append((result, size))
    frame.sizes = [check.facts.normal(found[loop]) for loop in range(len(found))]
    frame.empty = [-size for size in frame.sizes]
    if computed:
        _computed(check, Frame(op, frame.level, frame.empty, sizes=frame.sizes), computed)


def _computed(check: Checker, frame: Frame, computed: list[tuple[maps.Node, Term]]) -> None:
    """Each index that is not just a loop's counter stays within its axis."""
    counters = [frame.count(Atom("counter", 0, n.high - 1, level=frame.level), Term(0), n - 1) for n in frame.sizes]
    for result, size in computed:
        found: list[maps.Division] = []
        index = maps.evaluate(result, counters, found)
        conditions = [index, size - 1 - index]
        for number, divisor in found:
            conditions += [divisor - 1, *indices.fitting(number)]
        demand = check.unproved(conditions)
        if (outer := hoist(demand, frame)) is not None:
            check.require(SIZES, *outer)
            continue
        writer, used = check.writer(), {atom for condition in demand.conditions for atom in condition.leaves()}
        for counter, length in zip(frame.counters, frame.sizes, strict=True):
            stop = writer.number(length if counter in used else least(length, Term(1)))
            writer.bound[counter] = body(writer.loop(0, stop)).arguments[0]
        check.write(SIZES, Demand(demand.conditions), writer)


def position(check: Checker, op: ir.Operation) -> None:
    """Of linalg.index."""
    frame, loop = (
        next(frame for frame in reversed(check.frames) if frame.op.name.startswith("linalg.")),
        integer(op, "dim"),
    )
    if not frame.sizes or parent(op) != frame.op:
        return
    first = check.facts.holder((frame.level, loop), op.result)
    if first == op.result:
        size = frame.sizes[loop]
        check.values.terms[first] = frame.count(leaf(first, 0, size.high - 1), Term(0), size - 1)
    check.values.terms[op.result] = check.values.terms[first]
