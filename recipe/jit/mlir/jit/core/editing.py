"""Small tools for reading and changing IR."""

import re
from collections.abc import Generator, Sequence

from mlir import ir

_NESTS = ("linalg.generic", "tensor.pad", "scf.forall")
"""The ops that take time, which a profile charges to their location."""


def walk(root: ir.Operation, *prefixes: str) -> list[ir.Operation]:
    """The ops in `root`, outer ones first, whose names start with one of `prefixes`."""
    found: list[ir.Operation] = []
    raised: list[BaseException] = []

    # The bindings turn a callback's exception into RuntimeError, and Ctrl-C can strike a function before its `try`.
    # A generator is resumed inside its own.
    def visit(wanted: str | tuple[str, ...], advance: ir.WalkResult) -> Generator[ir.WalkResult, ir.Operation, None]:
        try:
            while True:
                if (op := (yield advance)).name.startswith(wanted):
                    found.append(op)
        except GeneratorExit:
            raise
        except BaseException as error:
            raised.append(error)
            yield ir.WalkResult.INTERRUPT

    visitor = visit(prefixes or "", ir.WalkResult.ADVANCE)
    next(visitor)
    if not raised:
        root.walk(visitor.send, ir.WalkOrder.PRE_ORDER)
    visitor.close()
    if raised:
        raise raised[0]
    return found


def children(block: ir.Block) -> list[ir.Operation]:
    return [op.operation for op in block.operations]


def body(op: ir.Operation) -> ir.Block:
    return op.regions[0].blocks[0]


def attributes_of(op: ir.Operation) -> dict[str, ir.Attribute]:
    # Iterating gives pairs in MLIR 21, and names in 22.
    pairs = (op.attributes[position] for position in range(len(op.attributes)))
    return {named.name: named.attr for named in pairs}


def definitions(module: ir.Module, *names: str) -> list[ir.Operation]:
    """The functions that have a body."""
    return [op for op in children(module.body) if op.name in names and len(op.regions[0].blocks)]


def symbol(op: ir.Operation) -> str:
    return str(ir.StringAttr(op.attributes["sym_name"]).value)


def callee(op: ir.Operation) -> str:
    """The function that `op` calls by name, or nothing."""
    return str(ir.FlatSymbolRefAttr(op.attributes["callee"]).value) if "callee" in op.attributes else ""


def producer(value: ir.Value) -> ir.Operation | None:
    return None if isinstance(value.owner, ir.Block) else value.owner.operation


def users(value: ir.Value) -> list[ir.Operation]:
    return [use.owner.operation for use in value.uses]


def rename(module: ir.Module, op: ir.Operation, name: str) -> None:
    old = symbol(op)
    for user in children(module.body):
        ir.SymbolTable.replace_all_symbol_uses(old, name, user)
    ir.SymbolTable.set_symbol_name(op, name)


def identifier(name: str) -> str:
    return re.sub(r"[^0-9A-Za-z_]", "_", name)


def replace(op: ir.Operation, values: Sequence[ir.Value]) -> None:
    for old, new in zip(op.results, values, strict=True):
        old.replace_all_uses_with(new)
    op.erase()


def insert(
    before: ir.Operation, name: str, operands: Sequence[ir.Value], /, *results: ir.Type, **attributes: object
) -> ir.Operation:
    """A new op with the location of the one that it precedes."""
    where = ir.InsertionPoint(before)
    return ir.Operation.create(name, list(results), list(operands), attributes, loc=before.location, ip=where).operation


def call(before: ir.Operation, name: str, operands: Sequence[ir.Value], *results: ir.Type) -> ir.Operation:
    return insert(before, "func.call", operands, *results, callee=ir.FlatSymbolRefAttr.get(name))


def splice(before: ir.Operation, text: str, **values: ir.Value) -> list[ir.Value]:
    """Inserts the ops of `text`, in which `%name` is `values[name]`. Gives the results of the last one."""
    parameters = ", ".join(f"%{name}: {value.type}" for name, value in values.items())
    scratch = ir.Module.parse(f"func.func @scratch({parameters}) {{\n{text}\nreturn }}")
    block = body(children(scratch.body)[0])
    for argument, value in zip(block.arguments, values.values(), strict=True):
        argument.replace_all_uses_with(value)
    ops = children(block)[:-1]
    for op in ops:
        op.move_before(before)
    ops = [_relocated(op, before.location) if op.name in _NESTS else op for op in ops]
    return list(ops[-1].results)


def _relocated(op: ir.Operation, location: ir.Location) -> ir.Operation:
    """MLIR 21 cannot change the location of an op. This one has one block."""
    types, operands, where = op.results.types, list(op.operands), ir.InsertionPoint(op)
    new = ir.Operation.create(op.name, types, operands, attributes_of(op), regions=1, loc=location, ip=where).operation
    body(op).append_to(new.regions[0])
    replace(op, list(new.results))
    return new


def link(module: ir.Module, other: ir.Module | str) -> None:
    """Adds the symbols of `other` that `module` lacks."""
    other = ir.Module.parse(other) if isinstance(other, str) else other
    table = ir.SymbolTable(module.operation)
    for op in children(other.body):
        if "sym_name" not in op.attributes or symbol(op) not in table:
            op.clone(ir.InsertionPoint(module.body))


def captures(op: ir.Operation) -> list[ir.Value]:
    """The values from outside that `op` or the ops in it use, each once."""
    ops = walk(op)
    inside: set[ir.Value] = {value for inner in ops for value in inner.results}
    inside.update(value for inner in ops for region in inner.regions for block in region for value in block.arguments)
    return list(dict.fromkeys(value for inner in ops for value in inner.operands if value not in inside))


def clone(op: ir.Operation, before: ir.Operation, mapping: dict[ir.Value, ir.Value]) -> ir.Operation:
    """A copy that uses the mapped values. Its results are added to the mapping."""
    copy = op.clone(ir.InsertionPoint(before)).operation
    for inner in walk(copy):
        for position, value in enumerate(inner.operands):
            if value in mapping:
                inner.operands[position] = mapping[value]
    mapping.update(zip(op.results, copy.results, strict=True))
    return copy


def outlined(op: ir.Operation, name: str) -> tuple[ir.Module, list[ir.Value]]:
    """A module with one function that does what `op` does, and the arguments to call it with."""
    used = captures(op)
    literals = [source for source in map(producer, used) if source is not None and source.name == "arith.constant"]
    values = [value for value in used if all(value != literal.result for literal in literals)]
    parameters = ", ".join(f"%v{n}: {value.type}" for n, value in enumerate(values))
    scratch = ir.Module.parse(f"func.func private @{name}({parameters}) {{ return }}")
    function = children(scratch.body)[0]
    end = children(body(function))[0]
    mapping: dict[ir.Value, ir.Value] = dict(zip(values, body(function).arguments, strict=True))
    for inner in (*literals, op):
        clone(inner, end, mapping)
    insert(end, "func.return", [mapping[result] for result in op.results])
    end.erase()
    type = ir.FunctionType.get([value.type for value in values], op.results.types)
    function.attributes["function_type"] = ir.TypeAttr.get(type)
    return scratch, values


def ancestors(op: ir.Operation) -> list[str]:
    """The names of the ops around `op`, up to its function."""
    names, parent = [], op.parent
    while parent is not None and parent.name not in ("func.func", "builtin.module"):
        names.append(parent.name)
        parent = parent.parent
    return names
