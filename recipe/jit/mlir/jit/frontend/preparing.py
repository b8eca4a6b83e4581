"""What every source needs before it is lowered, so that it means to the compiler what it means to its caller."""

from mlir import ir

from ..core.editing import attributes_of, body, callee, children, definitions, identifier, splice, symbol, walk
from ..core.signature import public_functions

CLOSED = "jit.closed"
"""An attribute of a module whose function values never reach foreign code."""

_MOST_INLINED = 1000  # ops of a function that is called, unless the whole source has more


def drop_scripts(module: ir.Module) -> None:
    for op in children(module.body):
        if op.name.startswith("transform.") or "transform.with_named_sequence" in op.attributes:
            op.erase()


def _references(attribute: ir.Attribute) -> list[str]:
    if isinstance(attribute, ir.FlatSymbolRefAttr):
        return [attribute.value]
    if isinstance(attribute, ir.SymbolRefAttr):
        return attribute.value[:1]
    if isinstance(attribute, ir.ArrayAttr):
        return [name for n in range(len(attribute)) for name in _references(attribute[n])]
    if isinstance(attribute, ir.DictAttr):
        return [name for n in range(len(attribute)) for name in _references(attribute[n].attr)]
    return []


def _rename(module: ir.Module, ops: list[tuple[int, ir.Operation]], letter: str) -> dict[str, str]:
    """In one walk, where renaming each in turn would take one for each."""
    taken = {symbol(op) for op in children(module.body) if "sym_name" in op.attributes}
    names = {symbol(op): f"{letter}{number}.{identifier(symbol(op))}" for number, op in ops}
    while not taken.isdisjoint(names.values()):
        names = {old: f"{new}_" for old, new in names.items()}
    for top in children(module.body) if ops else ():
        nested = set()
        for user in [] if top.name in ("builtin.module", "gpu.module") else walk(top):
            for key, attribute in attributes_of(user).items():
                if isinstance(attribute, ir.FlatSymbolRefAttr) and attribute.value in names:
                    user.attributes[key] = ir.FlatSymbolRefAttr.get(names[attribute.value])
                elif user.name == f"llvm.mlir.global_{key}":  # constructors, which are in no region
                    listed = [ir.FlatSymbolRefAttr.get(names.get(name, name)) for name in _references(attribute)]
                    user.attributes[key] = ir.ArrayAttr.get(listed)
                else:
                    nested.update(_references(attribute))
        for name in nested & names.keys():
            ir.SymbolTable.replace_all_symbol_uses(name, names[name], top)
    for _, op in ops:
        ir.SymbolTable.set_symbol_name(op, names[symbol(op)])
    return names


def rename_functions(module: ir.Module) -> dict[str, str]:
    """A function may be called `free`, `expf` or something that no linker takes."""
    return _rename(module, list(enumerate(definitions(module, "func.func", "llvm.func"))), "f")


def rename_globals(module: ir.Module) -> None:
    """So may a global."""
    defined = [
        (number, op)
        for number, op in enumerate(children(module.body))
        if op.name == "ml_program.global" or (op.name == "memref.global" and "initial_value" in op.attributes)
    ]
    _rename(module, defined, "g")


def limit_inlining(module: ir.Module) -> None:
    """Functions that each call the next one twice would grow to any size. Some of them stay functions."""
    functions = {symbol(op): op for op in definitions(module, "func.func")}
    if len(functions) < 3:
        return
    ops = {name: walk(function) for name, function in functions.items()}
    calls = {name: [callee(op) for op in inner if op.name == "func.call"] for name, inner in ops.items()}
    most = max(_MOST_INLINED, sum(map(len, ops.values())))
    grown: dict[str, int] = {}
    pending = [(name, False) for name in functions]
    while pending:
        name, ready = pending.pop()
        if ready:
            grown[name] = len(ops[name]) + sum(grown.get(other, 0) for other in calls[name])
            if grown[name] > most and any(name in others for others in calls.values()):
                functions[name].attributes["no_inline"], grown[name] = ir.UnitAttr.get(), 0
        elif name in functions and name not in grown:
            grown[name] = 0
            pending += [(name, True), *((other, False) for other in calls[name])]


def mark_closed(module: ir.Module) -> None:
    foreign = [op for op in children(module.body) if op.name == "func.func" and not len(op.regions[0].blocks)]
    types = (ir.FunctionType(ir.TypeAttr(op.attributes["function_type"]).value) for op in foreign)
    shared = any(isinstance(type, ir.FunctionType) for each in types for type in (*each.inputs, *each.results))
    if not shared and not walk(module.operation, "llvm.", "builtin.unrealized_conversion_cast"):
        module.operation.attributes[CLOSED] = ir.UnitAttr.get()


def protect_arguments(module: ir.Module) -> None:
    for function in public_functions(module):
        arguments = body(function).arguments
        new: list[dict[str, ir.Attribute]] = [{} for _ in range(len(arguments))]
        for position, attributes in enumerate(new if "arg_attrs" in function.attributes else ()):
            old = ir.DictAttr(ir.ArrayAttr(function.attributes["arg_attrs"])[position])
            attributes.update((old[n].name, old[n].attr) for n in range(len(old)))
        for argument, attributes in zip(arguments, new, strict=True):
            if isinstance(argument.type, ir.RankedTensorType):
                attributes["bufferization.writable"] = ir.BoolAttr.get(False)
        function.attributes["arg_attrs"] = ir.ArrayAttr.get([ir.DictAttr.get(attributes) for attributes in new])


def copy_variables(module: ir.Module) -> None:
    """Upstream bufferizes the value of a variable as the variable itself, which a later store would change."""
    for op in walk(module.operation, "ml_program.global_load"):
        if op.name == "ml_program.global_load" and isinstance(op.result.type, ir.RankedTensorType):
            load = op.clone(ir.InsertionPoint(op)).operation
            copy = splice(op, f"bufferization.alloc_tensor() copy(%x) : {op.result.type}", x=load.result)
            op.result.replace_all_uses_with(copy[0])
            op.erase()
