"""Make long calls count their work, so that they ask for signals now and then (see runtime/signals.mlir).

Work is estimated in ops. A count inside an innermost loop would keep LLVM from vectorising it. So a short loop is
counted by what surrounds it, and a long one is cut into stretches that are counted whole. Cutting would
slow down short rows, so a light loop along one row of an array is left whole: the size of memory limits its time.
"""

from collections import Counter
from collections.abc import Mapping

from mlir import ir

from ..core.editing import attributes_of, callee, children, insert, users
from . import graphs, temporaries
from .building import call, constant, first, widen
from .graphs import Count, terminator

TICK = "jit.tick"

_PERIOD = 1 << 23  # between two looks at the clock: a millisecond, or a hundred if every load misses the cache
_MUCH = _PERIOD >> 5  # too much to leave to the caller or the loop around
_LONG_TURN = 1 << 10  # hides the cost of counting each turn
_LIGHT_TURN = 1 << 7
_UNKNOWN = _PERIOD >> 6  # a function that is not the program's
_KNOWN = {"puts": 0, "abort": 0, "malloc": 1 << 10, "aligned_alloc": 1 << 10, "free": 1 << 10, "memrefCopy": _PERIOD}
_KNOWN[temporaries.MARKER] = 0


def add(function: ir.Operation, callees: Mapping[str, int], recursive: bool) -> int:
    """Gives the work that the function leaves to its callers to count. `callees` has the same for other functions."""
    loops = graphs.loops(function)
    depths = Counter(block for loop in loops for block in loop.blocks)
    work = {block: _work(block, callees, block in depths) for block in function.regions[0]}
    forks = {block for block in depths if sum(map(_goes_on, terminator(block).successors)) > 1}
    counted: set[ir.Block] = set()  # the blocks that lead only into a loop that counts whenever it is entered
    ticking: set[ir.Block] = set()  # the headers of loops that are counted inside or before
    for loop in loops:
        count, each = loop.count, 1 + sum(work.pop(block, 0) for block in loop.blocks)
        own = {block for block in loop.blocks if depths[block] == depths[loop.header]} - {loop.header}
        innermost, straight = len(own) + 1 == len(loop.blocks), own.isdisjoint(forks)
        plain = innermost or (each < _LONG_TURN and ticking.isdisjoint(loop.blocks))
        ticking.add(loop.header)
        if count is not None and (turns := count.turns) is not None and turns * each <= _PERIOD:
            if turns * each < _MUCH:
                work[loop.header] = turns * each
                ticking.remove(loop.header)
            else:
                _tick(terminator(count.entrance), turns * each)
        elif each < _LONG_TURN and straight and not own.isdisjoint(counted):
            continue
        elif count is None or count.step >= _PERIOD or not plain:
            _tick(terminator(loop.header), each)
        else:
            if terminator(count.entrance).name == "llvm.br":
                counted.add(count.entrance)
            if innermost and straight and depths[loop.header] > 1 and _is_a_light_row(loop.header, count, each):
                _count_whole(count, each)
            else:
                _cut(loop.header, count, each)
    total = sum(work.values())
    if total < _MUCH and not recursive:
        return total
    _tick(first(function), total)
    return 0


def _work(block: ir.Block, callees: Mapping[str, int], looping: bool) -> int:
    ops = children(block)
    work = len(ops)
    for op in ops:
        if (name := op.name) == "llvm.call":
            work += callees.get(callee(op), _KNOWN.get(callee(op), _UNKNOWN))
        elif name == "llvm.intr.memcpy" and looping:
            call(op, TICK, [widen(op, op.operands[2])])
        elif name == "llvm.intr.memcpy":
            work += _UNKNOWN
    return work


def _tick(before: ir.Operation, work: int) -> None:
    call(before, TICK, [constant(before, min(work, _PERIOD))])


def _tick_turns(before: ir.Operation, low: ir.Value, high: ir.Value, count: Count, each: int) -> None:
    """Also counts a turn of the loop around, which then needs no count of its own."""
    done = widen(before, insert(before, "llvm.sub", [high, low], low.type).result)
    work = insert(before, "llvm.mul", [done, constant(before, -(-each // count.step))], done.type).result
    call(before, TICK, [insert(before, "llvm.add", [work, constant(before, _LONG_TURN)], work.type).result])


def _goes_on(block: ir.Block) -> bool:
    """False of a failed assertion's block."""
    return terminator(block).name != "llvm.unreachable"


def _is_a_light_row(header: ir.Block, count: Count, each: int) -> bool:
    """A kernel's loop, which carries vectors, is light for its size. In a row, the index picks an element in memory."""
    kernel = any("vector<" in str(type) for type in header.arguments.types)
    if count.turns is not None or each >= (_LONG_TURN if kernel else _LIGHT_TURN):
        return False
    pending: list[ir.Value] = [header.arguments[count.position]]
    while pending:
        for op in users(pending.pop()):
            if op.name == "llvm.getelementptr":
                return True
            if op.name == "llvm.add" or (kernel and op.name == "llvm.mul"):
                pending.append(op.result)
    return False


def _count_whole(count: Count, each: int) -> None:
    """Before the loop, where a kernel's sums are not yet in registers."""
    before = terminator(count.entrance)
    high = insert(before, f"llvm.intr.{count.sign}max", [count.start, count.bound], count.start.type).result
    _tick_turns(before, count.start, high, count, each)


def _cut(header: ir.Block, count: Count, each: int) -> None:
    """Stops the loop at the end of a stretch, and enters it again if that was not its own end."""
    (test, branch), arguments = children(header), list[ir.Value](header.arguments)
    index, location, flag = arguments[count.position], test.location, ir.IntegerType.get_signless(1)
    start = header.create_before(*header.arguments.types, arg_locs=[location] * len(arguments))
    entering = terminator(count.entrance)
    if header not in list(entering.successors):  # it is the header of a loop that was cut before this one
        entering = terminator(entering.successors[1])
    for position, successor in enumerate(list(entering.successors)):
        if successor == header:
            entering.successors[position] = start

    def less(before: ir.Operation, value: ir.Value) -> ir.Value:
        return insert(before, "llvm.icmp", [value, count.bound], flag, predicate=test.attributes["predicate"]).result

    def choose(block: ir.Block, condition: ir.Value, *edges: tuple[ir.Block, list[ir.Value]]) -> ir.Operation:
        sizes = ir.DenseI32ArrayAttr.get([1, *(len(values) for _, values in edges)])
        operands, targets = [condition, *edges[0][1], *edges[1][1]], [target for target, _ in edges]
        where = ir.InsertionPoint(block)
        attributes = {"operandSegmentSizes": sizes}
        return ir.Operation.create("llvm.cond_br", [], operands, attributes, targets, loc=location, ip=where).operation

    where, low = ir.InsertionPoint(start), start.arguments[count.position]
    jump = ir.Operation.create("llvm.br", [], list(start.arguments), {}, [header], loc=location, ip=where).operation
    # A power of two, so that only the last stretch leaves LLVM's vector loop a remainder.
    length = min(1 << 30, count.step << max(0, (_PERIOD // each).bit_length() - 1))
    reach = insert(jump, f"llvm.intr.{count.sign}add.sat", [low, constant(jump, length, low.type)], low.type).result
    test.operands[1] = insert(jump, f"llvm.intr.{count.sign}min", [reach, count.bound], low.type).result

    end, inside = header.create_after(), (branch.successors[0], graphs.passed(branch, 0))
    leave = choose(end, test.result, (start, arguments), (branch.successors[1], graphs.passed(branch, 1)))
    _tick_turns(leave, low, index, count, each)
    leave.operands[0] = less(leave, index)
    kept = {name: value for name, value in attributes_of(branch).items() if name == "loop_annotation"}
    branch.erase()
    stay = choose(header, test.result, inside, (end, []))
    for name, value in kept.items():
        stay.attributes[name] = value
