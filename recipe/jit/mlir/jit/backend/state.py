"""Thread the state of a call (see runtime.mlir) through the lowered functions."""

from mlir import ir

from ..core.editing import body, callee, definitions, insert, producer, replace, symbol, users, walk
from ..frontend.preparing import CLOSED
from . import tasks

_ALLOCATORS = ("malloc", "aligned_alloc", "free")


def function_type(function: ir.Operation) -> str:
    """Such as `void (ptr, i64)`."""
    return str(function.attributes["function_type"]).removeprefix("!llvm.func<").removesuffix(">")


def receivers(module: ir.Module) -> set[str]:
    """The functions that get the state as a last argument: all but those that foreign code may call."""
    pointed_to = {op.attributes["global_name"].value for op in walk(module.operation, "llvm.mlir.addressof")}
    if CLOSED in module.operation.attributes:
        pointed_to &= {"__resume"}  # which the async runtime calls
    return {symbol(op) for op in definitions(module, "llvm.func")} - pointed_to


def thread(module: ir.Module, stateful: set[str]) -> str:
    """Sends allocations and failures through the state. Gives the text of the functions that this adds."""
    text, closed = "", CLOSED in module.operation.attributes
    for function in definitions(module, "llvm.func"):
        state = _receive(function) if symbol(function) in stateful else _nobody(function)
        if walk(function, "llvm.intr.coro.begin"):
            # A task may outlive the guard that started it.
            state = _call(body(function).operations[0].operation, "jit.root", [state], [state.type]).result
        calls = walk(function, "llvm.call")
        names = [callee(op) for op in calls]
        for op, name, following in zip(calls, names, [*names[1:], ""], strict=False):
            if name in stateful or (not name and closed):
                new = f"{name}.guard" if name.startswith(tasks.PART) else name
            elif not (new := _replacement(op, name, following)):
                continue
            replace(op, _call(op, new, [*op.operands, state], op.results.types).results)
        if symbol(function).startswith(tasks.PART):
            text += _guard(function)
    return text


def _receive(function: ir.Operation) -> ir.Value:
    block = body(function)
    type = function_type(function)[:-1] + (", ptr)" if len(block.arguments) else "ptr)")
    function.attributes["function_type"] = ir.TypeAttr.get(ir.Type.parse(f"!llvm.func<{type}>"))
    if "arg_attrs" in function.attributes:
        function.attributes["arg_attrs"] = ir.ArrayAttr.get([*function.attributes["arg_attrs"], ir.DictAttr.get()])
    return block.add_argument(ir.Type.parse("!llvm.ptr"), function.location)


def _nobody(function: ir.Operation) -> ir.Value:
    first, name = body(function).operations[0].operation, ir.FlatSymbolRefAttr.get("jit.nobody")
    return insert(first, "llvm.mlir.addressof", [], ir.Type.parse("!llvm.ptr"), global_name=name).result


def _call(before: ir.Operation, name: str, operands: list[ir.Value], results: list[ir.Type]) -> ir.Operation:
    """With no name, the first operand is the function."""
    attributes = {
        "operandSegmentSizes": ir.DenseI32ArrayAttr.get([len(operands), 0]),
        "op_bundle_sizes": ir.DenseI32ArrayAttr.get([]),
    }
    attributes |= {"callee": ir.FlatSymbolRefAttr.get(name)} if name else {}
    return insert(before, "llvm.call", operands, *results, **attributes)


def _replacement(op: ir.Operation, name: str, following: str) -> str:
    """The function of runtime.mlir that takes the place of a call, if any."""
    if (name, following) == ("puts", "abort"):  # upstream's cf.assert
        return "jit.fail"
    if name == tasks.HEALTHY:
        return "jit.healthy"
    if name == "aligned_alloc" and any(user.name == "llvm.intr.coro.begin" for user in users(op.result)):
        return "jit.start_task"
    if name == "free" and (source := producer(op.operands[0])) is not None and source.name == "llvm.intr.coro.free":
        return "jit.end_task"
    return f"jit.{name}" if name in _ALLOCATORS else ""


def _guard(function: ir.Operation) -> str:
    """Calls `function` with a state of this thread's, so that a failure comes back here."""
    name, types = symbol(function), [str(type) for type in body(function).arguments.types]
    values = [f"%v{n}" for n in range(len(types) - 1)]
    parameters = ", ".join(f"{value}: {type}" for value, type in zip([*values, "%outer"], types, strict=True))
    returns = walk(function, "llvm.return")
    result = str(returns[0].operands[0].type) if returns and len(returns[0].operands) else ""
    call = f"llvm.call @{name}({', '.join([*values, '%state'])}) : ({', '.join(types)}) -> ({result})"
    done, failed, arrow = f"{call}\n llvm.return", "llvm.return", ""
    if result:
        done, arrow = f"%result = {call}\n llvm.return %result : {result}", f"-> {result}"
        failed = f"%nothing = llvm.mlir.zero : {result}\n llvm.return %nothing : {result}"
    return f"""
    llvm.func @{name}({", ".join(types)}) {arrow}
    llvm.func private @{name}.guard({parameters}) {arrow} attributes {{no_inline}} {{
      %one = llvm.mlir.constant(1) : i64
      %state = llvm.alloca %one x !state {{alignment = 16}} : (i64) -> !ptr
      %buffer = llvm.call @jit.enter(%state, %outer) : (!ptr, !ptr) -> !ptr
      %jumped = llvm.call @_setjmp(%buffer) : (!ptr) -> i32
      %failed = llvm.trunc %jumped : i32 to i1
      llvm.cond_br %failed, ^failed, ^call
    ^call:
      {done}
    ^failed:
      {failed}
    }}"""
