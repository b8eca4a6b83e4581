"""Run attention a block of queries at a time, so that its scores stay in the cache and are never stored whole.

Attention is a contraction whose result flows, through ops that keep its rows apart, into a second contraction and
nowhere else. A block has whole rows, so each row is computed as it was. Sizes must be static.
"""

import math
from dataclasses import dataclass

from mlir import ir

from .. import targets
from ..core.editing import body, captures, children, insert, splice, users, walk
from ..core.structured import RESHAPES, is_pure, reductions, shape_of, structure
from ..importers.limits import size_of
from . import blocks
from .blocks import ROW, Block, Roles

_MARK = "jit.blocks"
_CACHES = 4  # how many times the scores must fill the level-2 cache
_SHARE = 4  # a block of them takes this fraction of it, as it has copies and meets the keys and values
_SMALL = 1 << 15  # bytes of a head's scores below which the calls for each head cost too much
_FEWEST = 24  # rows that make up for reading the keys and values once more

_Steps = list[tuple[ir.Operation, list[Roles]]]


@dataclass
class _Chain:
    steps: _Steps
    """Each op with the roles of its operands. Those of a generic's loops, or of a reshape's result, follow."""
    heads: int
    rows: int
    row_bytes: int


def _free_loops(op: ir.Operation) -> list[list[int]] | None:
    """If `op` is a contraction, the long loops of its result that only each of its two factors has."""
    if op.name != "linalg.generic" or (len(op.operands), len(op.results)) != (3, 1) or not blocks.is_static(op):
        return None
    if not reductions(op) or (nest := structure(op)) is None or not walk(op, "arith.mul"):
        return None
    left, right, result = (nest.loops(operand) for operand in range(3))
    long = [loop for loop in result if loop is not None and nest.size(loop) != 1]
    free = [
        [loop for loop in long if loop in own and loop not in other] for own, other in ((left, right), (right, left))
    ]
    return free if all(free) else None


def _follow(first: ir.Operation, roles: Roles, positions: dict[ir.Operation, int]) -> _Steps:
    """The steps from `first` to the next contraction, or none."""
    steps: _Steps = []
    known: dict[ir.Value, Roles] = {}
    pending = {first}
    while pending and pending <= positions.keys():
        pending.remove(op := min(pending, key=positions.__getitem__))
        given = {2: roles} if op == first else {n: known[v] for n, v in enumerate(op.operands) if v in known}
        if op.name in RESHAPES and blocks.is_static(op):
            after = blocks.reshaped(op, given[0], True)
            found = None if after is None else [given[0], after]
        else:
            found = blocks.spread(op, *next(iter(given.items()))) if op.name == "linalg.generic" else None
        if found is None or any(found[operand] != each for operand, each in given.items()):
            break
        steps.append((op, found))
        if op != first and _free_loops(op):
            return [] if pending else steps
        results = found[-1:] if op.name in RESHAPES else found[-1 - len(op.results) : -1]
        known.update(zip(op.results, results, strict=True))
        pending.update(user for result in op.results for user in users(result))
    return []


def _recognise(op: ir.Operation, positions: dict[ir.Operation, int], cache: int) -> _Chain | None:
    """Either factor may have the queries."""
    if (free := _free_loops(op)) is None or size_of(op.result.type) < _CACHES * cache:
        return None
    nest, sizes = structure(op), shape_of(op.result)
    assert nest is not None
    depth = math.prod(nest.size(loop) or 0 for loop in reductions(op))
    for queries, keys in (free, free[::-1]):
        row, columns = nest.loops(2).index(queries[-1]), [nest.loops(2).index(loop) for loop in keys]
        outer = [axis for axis, size in enumerate(sizes) if size != 1 and axis not in (row, *columns)]
        roles = {axis: math.prod(sizes[inner] for inner in outer if inner > axis) for axis in outer} | {row: ROW}
        heads, width = math.prod(sizes[axis] for axis in outer), math.prod(sizes[axis] for axis in columns)
        head_bytes = size_of(op.result.type) // heads
        # Two layers of a perceptron look alike, but have no softmax, and their weights would not stay in the cache.
        if sizes[row] < _FEWEST or head_bytes < _SMALL or width < 2 * depth:
            continue
        if (steps := _follow(op, roles, positions)) and any(_reduces(each) for each, _ in steps[1:-1]):
            return _Chain(steps, heads, sizes[row], head_bytes // sizes[row])
    return None


def _reduces(op: ir.Operation) -> bool:
    return op.name == "linalg.generic" and bool(reductions(op))


def _block_rows(chain: _Chain, pieces: int, family: targets.Family) -> int:
    """The last block of a piece overlaps the one before it, so choose a number that repeats few rows."""
    shortest, longest = chain.rows // pieces, -(-chain.rows // pieces)
    aim, tile = max(_FEWEST, family.cache // _SHARE // chain.row_bytes), family.wide.rows

    def cost(rows: int) -> float:
        """In rows, with whole tiles. A block costs as much as one more."""
        return -(-longest // rows) * (rows + -rows % tile + 1)

    return min(range(min(shortest, aim // 2), min(shortest, aim + aim // 4) + 1), key=cost)


def _loop(chain: _Chain, family: targets.Family, threads: int) -> None:
    """Each thread takes whole heads, or if those do not divide evenly, equal pieces of them."""
    last, last_roles = chain.steps[-1]
    even = chain.heads >= 8 * threads
    pieces = 1 if even else min(threads // math.gcd(threads, chain.heads), chain.rows // _FEWEST)
    rows, roles = _block_rows(chain, pieces, family), last_roles[2]
    whole, sizes = last.result.type, shape_of(last.result)
    (row,) = (axis for axis, role in roles.items() if role == ROW)
    element, heads = ir.ShapedType(whole).element_type, [axis for axis in roles if axis != row]
    narrow = [1 if axis in heads else size for axis, size in enumerate(sizes)]
    piece, block = (
        ir.RankedTensorType.get([length if axis == row else size for axis, size in enumerate(narrow)], element)
        for length in (ir.ShapedType.get_dynamic_size(), rows)
    )
    places = "\n".join(blocks.place(f"%at{axis}", roles[axis], sizes[axis]) for axis in heads)
    outer = blocks.window(narrow, {axis: f"%at{axis}" for axis in heads} | {row: "%low"}, {row: "%span"})
    inner = blocks.window(narrow, {row: "%start"}, {row: rows})
    low, high = (f"((u mod {pieces} + {n}) * {chain.rows}) floordiv {pieces}" for n in (0, 1))
    text = f"""%zero = arith.constant 0 : index
      %step = arith.constant {rows} : index
      scf.forall (%unit) in ({chain.heads * pieces}) shared_outs(%all = %empty) -> {whole} {{
        %head = affine.apply affine_map<(u) -> (u floordiv {pieces})>(%unit)
        %low = affine.apply affine_map<(u) -> ({low})>(%unit)
        %span = affine.apply affine_map<(u) -> ({high} - {low})>(%unit)
        {places}
        %piece = tensor.extract_slice %all {outer} : {whole} to {piece}
        %done = scf.for %first = %zero to %span step %step iter_args(%so_far = %piece) -> {piece} {{
          %start = affine.min affine_map<(first, span) -> (first, span - {rows})>(%first, %span)
          %row = arith.addi %low, %start : index
          %block = tensor.empty() : {block}
          %more = tensor.insert_slice %block into %so_far {inner} : {block} into {piece}
          scf.yield %more : {piece}
        }} {{{_MARK}}}
        scf.forall.in_parallel {{ tensor.parallel_insert_slice %done into %all {outer} : {piece} into {whole} }}
      }}"""
    (result,) = splice(last, text, empty=insert(last, "tensor.empty", [], whole).result)
    loop = ir.OpResult(result).owner.operation
    _, start, end, _, _ = children(body(children(body(loop))[-2]))
    writer = Block(
        end, children(body(loop))[0].result, start.result, rows, math.prod(shape_of(chain.steps[0][0].result))
    )
    for op, found in chain.steps:
        parts = [writer.reshape(op, *found)] if op.name in RESHAPES else writer.generic(op, found)
        writer.parts.update(zip(op.results, parts, strict=True))
    end.result.replace_all_uses_with(writer.parts[last.result])
    end.erase()
    last.result.replace_all_uses_with(result)
    for op, _ in reversed(chain.steps):
        op.erase()


def split(module: ir.Module, threads: int) -> None:
    # Even for an export, which must find the same constants prepared.
    family = targets.host_family()
    generics = [op for op in walk(module.operation, "linalg.generic") if len(op.operands) == 3 and reductions(op)]
    for block in dict.fromkeys(ir.InsertionPoint(op).block for op in generics):
        positions = {op: position for position, op in enumerate(children(block))}
        chains: list[_Chain] = []
        taken: set[ir.Operation] = set()  # chains may meet, as when scores are the sum of two products
        for first in [op for op in generics if op in positions]:
            chain = _recognise(first, positions, family.cache)
            if chain is not None and taken.isdisjoint(ops := [op for op, _ in chain.steps]):
                chains.append(chain)
                taken.update(ops)
        generics = [op for op in generics if op not in positions]
        for chain in chains:
            _loop(chain, family, threads)


def hoist(module: ir.Module) -> None:
    """Moves the packing of a head's keys and values out of the loop over its blocks."""
    for loop in [op for op in walk(module.operation, "scf.for") if _MARK in op.attributes]:
        del loop.attributes[_MARK]
        ops = children(body(loop))[:-1]
        varying: set[ir.Value] = set(body(loop).arguments)
        blank: set[ir.Value] = set()  # those that come from no tensor outside the loop, as a buffer for sums does
        for op in ops:
            used = captures(op)
            pure = op.name.startswith(("tensor.", "arith.", "affine.")) or (op.name == "linalg.generic" and is_pure(op))
            if not pure or not varying.isdisjoint(used):
                varying.update(op.results)
            elif all(value in blank for value in used if isinstance(value.type, ir.RankedTensorType)):
                blank.update(op.results)
        wanted = set[ir.Value](value for op in ops for value in op.results) - varying - blank
        for op in reversed(ops):
            if not wanted.isdisjoint(op.results):
                wanted.update(captures(op))
        for op in ops:
            if not wanted.isdisjoint(op.results):
                op.move_before(loop)
