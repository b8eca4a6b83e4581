"""The loops among a lowered function's blocks, and the cycles among functions."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from mlir import ir

from ..core.editing import body, children, producer
from .building import literal

Node = TypeVar("Node", bound=Hashable)

_LESS = {2: "s", 6: "u"}  # the predicates of llvm.icmp


def search(graph: Mapping[Node, Sequence[Node]], roots: Sequence[Node]) -> tuple[list[Node], list[tuple[Node, Node]]]:
    """Gives the nodes, each after its successors, and the edges that break that order by closing a cycle."""
    finished: dict[Node, bool] = {}
    order, closing = [], []
    for root in roots:
        path = [] if root in finished else [(root, iter(graph[root]))]
        finished.setdefault(root, False)
        while path:
            node, successors = path[-1]
            if (successor := next(successors, None)) is None:
                finished[node] = True
                order.append(path.pop()[0])
            elif successor not in finished:
                finished[successor] = False
                path.append((successor, iter(graph[successor])))
            elif not finished[successor]:
                closing.append((node, successor))
    return order, closing


def terminator(block: ir.Block) -> ir.Operation:
    return block.operations[len(block.operations) - 1].operation


def passed(branch: ir.Operation, position: int) -> list[ir.Value]:
    """What an `llvm.br` or an `llvm.cond_br` hands to one of its successors."""
    operands = list(branch.operands)
    if branch.name == "llvm.br":
        return operands
    split = 1 + len(branch.successors[0].arguments)
    return operands[split:] if position else operands[1:split]


@dataclass
class Count:
    """Of a loop whose header only tests `index < bound`, and whose index rises by a constant step."""

    position: int
    """Of the index among the header's arguments."""
    start: ir.Value
    bound: ir.Value
    step: int
    sign: str
    """`s` or `u`, as the test is signed or not."""
    entrance: ir.Block

    @property
    def turns(self) -> int | None:
        start, bound = literal(self.start), literal(self.bound)
        if start is None or bound is None or (self.sign == "u" and min(start, bound) < 0):
            return None
        return max(0, -((start - bound) // self.step))


@dataclass
class Loop:
    header: ir.Block
    blocks: set[ir.Block]
    count: Count | None


def loops(function: ir.Operation) -> list[Loop]:
    """Inner ones first. A cycle with several entrances is given as one block that each turn passes."""
    # A successor's handle dies with the branch that gave it, so the function's own handles stand in.
    own = {block: block for block in function.regions[0]}
    graph = {block: [own[each] for each in terminator(block).successors] for block in own}
    reached, closing = search(graph, [body(function)])
    sources, latches = defaultdict(list), defaultdict(list)
    for block in reached:
        for successor in graph[block]:
            sources[successor].append(block)
    for latch, header in closing:
        latches[header].append(latch)
    found = []
    for header, ends in latches.items():
        blocks, pending = {header}, list(ends)
        while pending:
            if (block := pending.pop()) not in blocks:
                blocks.add(block)
                pending += sources[block]
        if body(function) in blocks:
            found.append(Loop(header, {header}, None))
        else:
            found.append(Loop(header, blocks, _count(header, blocks, sources[header])))
    return sorted(found, key=lambda loop: len(loop.blocks))


def _count(header: ir.Block, blocks: set[ir.Block], sources: list[ir.Block]) -> Count | None:
    ops = children(header)
    if [op.name for op in ops] != ["llvm.icmp", "llvm.cond_br"] or len(sources) != 2:
        return None
    (test, branch), (entrance, latch) = ops, sorted(sources, key=blocks.__contains__)
    (index, bound), (inside, outside) = test.operands, branch.successors
    arguments, predicate = list[ir.Value](header.arguments), ir.IntegerAttr(test.attributes["predicate"]).value
    if predicate not in _LESS or index not in arguments or len(list(test.result.uses)) != 1:
        return None
    if branch.operands[0] != test.result or inside not in blocks or outside in blocks or entrance in blocks:
        return None
    if str(index.type) not in ("i32", "i64") or _is_inside(bound, blocks):
        return None
    position, ends = arguments.index(index), [terminator(entrance), terminator(latch)]
    if any(end.name not in ("llvm.br", "llvm.cond_br") for end in ends):
        return None
    start, following = (passed(end, list(end.successors).index(header))[position] for end in ends)
    # The body of an scf.while has arguments of its own.
    aliases = [index, *(new for new, old in zip(inside.arguments, passed(branch, 0), strict=True) if old == index)]
    if (add := producer(following)) is None or add.name != "llvm.add" or add.operands[0] not in aliases:
        return None
    step = literal(add.operands[1]) or 0
    return Count(position, start, bound, step, _LESS[predicate], entrance) if step > 0 else None


def _is_inside(value: ir.Value, blocks: set[ir.Block]) -> bool:
    if (op := producer(value)) is None:
        return ir.BlockArgument(value).owner in blocks
    return ir.InsertionPoint(op).block in blocks
