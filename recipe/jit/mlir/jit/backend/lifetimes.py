"""Free each buffer after its last use, if that is in the block that allocates it. It takes linear time."""

from mlir import ir

from ..core.editing import callee, children, definitions, insert, symbol, walk
from .aliases import Aliases, blocks, memrefs

MANUAL = "bufferization.manual_deallocation"
"""Tells upstream's deallocation that a buffer is not its concern."""

_SEQUENTIAL = ("scf.for", "scf.while")
_ONCE = ("scf.if", "scf.index_switch", "memref.alloca_scope")


def free(module: ir.Module) -> bool:
    """Tells whether buffers are left that the end of the call would free too late, or never."""
    aliases = Aliases(module)
    called = {callee(op) for op in walk(module.operation, "func.call")}
    indirect = bool(walk(module.operation, "func.constant"))
    for op in walk(module.operation, "memref.dealloc"):
        op.attributes[MANUAL] = ir.UnitAttr.get()
    left = False
    for function in definitions(module, "func.func", "async.func"):
        repeats = indirect or symbol(function) in called or function.name == "async.func"
        for block in blocks(function):
            left |= _visit(block, aliases, repeats or len(function.regions[0].blocks) > 1)[0]
    # By MLIR's convention, what a foreign function returns is the caller's to free.
    called -= {symbol(function) for function in definitions(module, "func.func")}
    foreign = [value for op in walk(module.operation, "func.call") if callee(op) in called for value in op.results]
    return (left or bool(memrefs(foreign))) and aliases.held.isdisjoint(foreign)


def _visit(block: ir.Block, aliases: Aliases, repeats: bool) -> tuple[bool, list[ir.Operation]]:
    """Gives what `free` does, and the allocations that were moved out of the loop that has `block`."""
    ops, left = children(block), False
    local: list[tuple[ir.Operation, int | None]] = []
    for position, op in enumerate(ops):
        for inner in blocks(op) if op.name != "linalg.generic" else ():
            more, moved = _visit(inner, aliases, repeats or op.name not in _ONCE)
            left |= more
            local += [(allocation, position) for allocation in moved]
    ends = _ends(block, ops, aliases)
    for op in ops:
        if op.name == "memref.alloc":
            if op.result in aliases.held:
                op.attributes[MANUAL] = ir.UnitAttr.get()
            else:
                local.append((op, ends[op.result]))

    parent, moved = block.owner.operation, []
    for op, end in local:
        if end is None:
            left |= repeats
            continue
        op.attributes[MANUAL] = ir.UnitAttr.get()
        if parent.name in _SEQUENTIAL and not any(_is_defined_in(block, size, aliases) for size in op.operands):
            op.move_before(parent)
            moved.append(op)
        else:
            insert(ops[end + 1], "memref.dealloc", [op.result], **{MANUAL: ir.UnitAttr.get()})
    return left, moved


def _is_defined_in(block: ir.Block, value: ir.Value, aliases: Aliases) -> bool:
    owner = value.owner
    return bool((owner if isinstance(owner, ir.Block) else aliases.places[owner.operation][0]) == block)


def _ends(block: ir.Block, ops: list[ir.Operation], aliases: Aliases) -> dict[ir.Value, int | None]:
    """The position of the last op that may use the memory of each result, or None if it outlives the block."""
    ends: dict[ir.Value, int | None] = {}
    for position in reversed(range(len(ops))):
        for value in memrefs(ops[position].results):
            found = [position, *(aliases.position(use.owner.operation, block) for use in value.uses)]
            if None not in found and len(ops) - 1 not in found:
                found += [ends.get(alias) for alias in _become(value, block, aliases)]
            known = [end for end in found if end is not None and end < len(ops) - 1]
            ends[value] = max(known) if len(known) == len(found) else None
    return ends


def _become(value: ir.Value, block: ir.Block, aliases: Aliases) -> list[ir.Value]:
    """The next values of `block` that `value` may become."""
    seen, pending = set(), list(aliases.flows[value])
    while pending:
        if (alias := pending.pop()) not in seen:
            seen.add(alias)
            pending += aliases.flows[alias] if aliases.homes[alias] != block else []
    return [alias for alias in seen if aliases.homes[alias] == block]
