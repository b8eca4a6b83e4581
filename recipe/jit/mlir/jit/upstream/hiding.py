"""Upstream's deallocation refuses a module that has async ops, so calls stand in for them while it runs."""

from mlir import ir

from ..core.editing import body, call, callee, children, clone, link, outlined, replace, symbol, walk

_PREFIX = "jit.async"
_BUFFERS = (ir.MemRefType, ir.UnrankedMemRefType)


def hide(module: ir.Module) -> dict[str, ir.Module]:
    """Gives what `restore` needs."""
    hidden: dict[str, ir.Module] = {}
    # The work of a task stays in sight, in a function.
    for number, task in enumerate(walk(module.operation, "async.execute")):
        if len(walk(task, "async.")) == 2 and walk(task, "memref.alloc", "func.call"):
            link(module, _outline(_gather(body(task)), f"jit.task{number}"))
    for op in _outermost(module.operation):
        # The pass would free what a declaration returns.
        if not any(isinstance(type, _BUFFERS) for type in op.results.types):
            name = f"{_PREFIX}{len(hidden)}"
            hidden[name] = _outline(op, name)
            link(module, f"func.func private @{name}{children(hidden[name].body)[0].attributes['function_type']}")
    return hidden


def _gather(block: ir.Block) -> ir.Operation:
    """Moves all but the terminator into one op."""
    *ops, end = children(block)
    whole = ir.Operation.create(
        "scf.execute_region", [value.type for value in end.operands], regions=1, ip=ir.InsertionPoint(end)
    )
    last = ir.Operation.create(
        "scf.yield", [], list(end.operands), ip=ir.InsertionPoint(whole.regions[0].blocks.append())
    )
    for op in ops:
        op.move_before(last)
    for position, value in enumerate(whole.results):
        end.operands[position] = value
    return whole.operation


def _outermost(parent: ir.Operation) -> list[ir.Operation]:
    found = []
    for op in (op for region in parent.regions for block in region for op in children(block)):
        if op.name != "async.func":
            found += [op] if op.name.startswith("async.") else _outermost(op)
    return found


def _outline(op: ir.Operation, name: str) -> ir.Module:
    scratch, values = outlined(op, name)
    replace(op, list(call(op, name, values, *op.results.types).results))
    return scratch


def restore(module: ir.Module, hidden: dict[str, ir.Module]) -> None:
    for op in walk(module.operation, "func.call"):
        if callee(op) in hidden:
            block = body(children(hidden[callee(op)].body)[0])
            mapping: dict[ir.Value, ir.Value] = dict(zip(block.arguments, op.operands, strict=True))
            *ops, end = children(block)
            for inner in ops:
                clone(inner, op, mapping)
            replace(op, [mapping[value] for value in end.operands])
    for op in children(module.body):
        if op.name == "func.func" and symbol(op) in hidden:
            op.erase()
