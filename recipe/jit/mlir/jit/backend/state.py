"""Thread the state of a call (see runtime/call.mlir) through the lowered functions."""

from collections.abc import Collection

from mlir import ir

from ..core.editing import body, callee, children, definitions, insert, producer, replace, symbol, users, walk
from ..frontend.preparing import CLOSED
from ..upstream import declarations
from . import graphs, layers, polling, stack, tasks, temporaries, wrappers
from .building import address, call, first, pointer, referent

_RENAMED = {
    **{name: f"jit.{name}" for name in ("malloc", "aligned_alloc", "free")},
    **{name: name for name in (polling.TICK, stack.RESERVE)},
    tasks.HEALTHY: "jit.healthy",
    layers.MARK: "jit.charge",
    "mlirAsyncRuntimeExecute": "jit.execute",
}
_WAITS = tuple(f"mlirAsyncRuntimeAwait{what}" for what in ("Token", "Value", "AllInGroup"))


def function_type(function: ir.Operation) -> str:
    """Such as `void (ptr, i64)`."""
    return str(function.attributes["function_type"]).removeprefix("!llvm.func<").removesuffix(">")


def receivers(module: ir.Module) -> set[str]:
    """The functions that get the state as a last argument: all but those that foreign code may call."""
    pointed_to = set(map(referent, walk(module.operation, "llvm.mlir.addressof")))
    if CLOSED in module.operation.attributes:
        pointed_to &= {"__resume"}  # which the async runtime calls
    for op in children(module.body):
        for kind in ("ctors", "dtors"):
            if op.name == f"llvm.mlir.global_{kind}":
                pointed_to.update(ir.FlatSymbolRefAttr(name).value for name in ir.ArrayAttr(op.attributes[kind]))
    return {symbol(op) for op in definitions(module, "llvm.func") if "..." not in function_type(op)} - pointed_to


def safeguard(module: ir.Module, stateful: set[str]) -> None:
    """Adds the calls that stop a function when a signal comes or the stack runs out."""
    functions = {symbol(op): op for op in definitions(module, "llvm.func")}

    def callees(op: ir.Operation) -> list[str]:
        return [name for name in map(callee, walk(op, "llvm.call")) if name in functions or not name]

    # The empty name stands for a call through a pointer.
    graph = {name: callees(op) for name, op in functions.items()}
    graph[""] = [name for name in map(referent, walk(module.operation, "llvm.mlir.addressof")) if name in functions]
    # Nothing can jump out of a coroutine or an OpenMP region, nor out of what they call without a guard.
    trapped = [name for name, op in functions.items() if walk(op, "llvm.intr.coro.begin")]
    trapped += [name for op in walk(module.operation, "omp.") for name in callees(op)]
    unguarded = {name: [inner for inner in graph[name] if not inner.startswith(tasks.PART)] for name in graph}
    excluded = set(graphs.search(unguarded, trapped)[0])
    order, closing = graphs.search(graph, list(graph))
    recursive, work = {source or target for source, target in closing}, dict[str, int]()
    for name in order:
        if name in stateful and name not in excluded:
            work[name] = polling.add(functions[name], work, name in recursive)
            stack.add(functions[name], name in recursive)


def thread(module: ir.Module, stateful: set[str], callbacks: Collection[str]) -> str:
    """Sends allocations and failures through the state. Gives the text of the functions that this adds."""
    text = "".join(f"llvm.func @{name}AndExecute(!ptr, !ptr, !ptr)\n" for name in _WAITS)
    closed = CLOSED in module.operation.attributes
    for function in definitions(module, "llvm.func"):
        state = _receive(function) if symbol(function) in stateful else address(first(function), "jit.nobody")
        if walk(function, "llvm.intr.coro.begin"):
            # A task may outlive the guard that started it.
            state = call(first(function), "jit.root", [state], state.type).result
        calls = [op for op in walk(function, "llvm.call") if op.name == "llvm.call"]
        called = [callee(op) for op in calls]
        for op, name, preceding, following in zip(calls, called, ["", *called], [*called[1:], ""], strict=False):
            if name == temporaries.MARKER:
                op.erase()
                continue
            if name in stateful or (not name and closed):
                new = wrappers.name(name)
            elif not (new := _replacement(op, name, preceding, following)):
                _accompany(op, name, state, callbacks)
                continue
            replace(op, list(call(op, new, [*op.operands, state], *op.results.types).results))
        text += wrappers.text(function)
    return text


def _receive(function: ir.Operation) -> ir.Value:
    block = body(function)
    type = function_type(function)[:-1] + (", ptr)" if len(block.arguments) else "ptr)")
    function.attributes["function_type"] = ir.TypeAttr.get(ir.Type.parse(f"!llvm.func<{type}>"))
    if "arg_attrs" in function.attributes:
        function.attributes["arg_attrs"] = ir.ArrayAttr.get(
            [*ir.ArrayAttr(function.attributes["arg_attrs"]), ir.DictAttr.get({})]
        )
    return block.add_argument(pointer(), function.location)


def _replacement(op: ir.Operation, name: str, preceding: str, following: str) -> str:
    """The function of the runtime that takes the place of a call, if any."""
    if preceding == temporaries.MARKER:
        return temporaries.REPLACEMENTS[name]
    if (name, following) == ("puts", "abort"):  # upstream's cf.assert
        return "jit.fail"
    if name == "aligned_alloc" and any(user.name == "llvm.intr.coro.begin" for user in users(op.result)):
        return "jit.start_task"
    if name == "free" and (source := producer(op.operands[0])) is not None and source.name == "llvm.intr.coro.free":
        return "jit.end_task"
    return _RENAMED.get(name, "")


def _accompany(op: ir.Operation, name: str, state: ir.Value, callbacks: Collection[str]) -> None:
    """Tells the runtime of a call that stays as it is."""

    def as_pointer(value: ir.Value) -> ir.Operation:
        return insert(op, "llvm.bitcast" if value.type == pointer() else "llvm.inttoptr", [value], pointer())

    def is_address(values: list[ir.Value]) -> bool:
        return bool(values) and str(values[0].type) in ("!llvm.ptr", "i64")

    own = declarations.declared(name)
    if name in _WAITS:
        call(op, "jit.expect", [address(op, f"{name}AndExecute"), op.operands[0], state])
    elif name in callbacks:
        call(op, "jit.poll_now", [state])
    elif own == "abort":
        call(op, "jit.abort", [state])
    if own in ("free", "realloc") and is_address(list(op.operands)):
        call(op, "jit.release", [as_pointer(op.operands[0]).result, state], pointer())
    if own in ("malloc", "calloc", "aligned_alloc", "realloc") and is_address(list(op.results)):
        block = as_pointer(op.result)
        call(op, "jit.note", [block.result, state])
        op.move_before(block)
