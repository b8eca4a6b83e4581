"""Move work that depends only on constants, such as packing weights, to a function that runs once."""

import math
from collections.abc import Hashable

from mlir import ir

from ..backend.data import PREPARED
from ..backend.entries import PREPARE
from ..core.editing import (
    attributes_of,
    body,
    captures,
    children,
    clone,
    definitions,
    insert,
    link,
    outlined,
    producer,
    splice,
    symbol,
    users,
    walk,
)
from ..core.signature import public_functions
from ..core.steps import Lowering
from ..core.terms import is_sparse

_Buffer = tuple[str, ir.MemRefType]
_INSERT = "tensor.insert_slice"
_WORK = ("linalg.generic", "tensor.pad", "tensor.concat", _INSERT)
_PURE = ("arith.", "math.", "complex.", "affine.apply", "linalg.", "tensor.", "cf.assert")
_GROWTH = 32  # a value this much larger than its sources is a broadcast, and is cheaper to fuse than to store


def _is_constant(op: ir.Operation, origins: dict[ir.Value, int]) -> bool:
    if not op.name.startswith(_PURE) or not all(value in origins for value in op.operands):
        return False
    return all(value in origins for value in captures(op)) and all(inner.name.startswith(_PURE) for inner in walk(op))


def origins(function: ir.Operation) -> dict[ir.Value, int]:
    """Each constant value of a static shape, with the elements of the largest literal that it comes from."""
    found: dict[ir.Value, int] = {}
    for op in children(body(function)):
        if not _is_constant(op, found):
            continue
        literal = op.name == "arith.constant" and not getattr(op.attributes["value"], "is_splat", False)
        inherited = max((found[value] for value in captures(op)), default=0)
        for result in op.results:
            if not isinstance(result.type, ir.ShapedType) or (result.type.has_static_shape and not is_sparse(result)):
                found[result] = _size(result) if literal else inherited
    return found


def _size(value: ir.Value) -> int:
    return math.prod(value.type.shape) if isinstance(value.type, ir.RankedTensorType) else 0


def _worth_storing(function: ir.Operation, origins: dict[ir.Value, int]) -> list[ir.Value]:
    """The last results of real work on constants that the rest of the function needs, in order."""
    varying = [op for block in function.regions[0] for op in children(block) if origins.keys().isdisjoint(op.results)]
    needed = {value for op in varying for inner in walk(op) for value in inner.operands}
    stored = []
    for value in reversed(origins):
        op = producer(value)
        if op is None or value not in needed:
            continue
        if op.name in _WORK and 0 < _size(value) <= _GROWTH * origins[value]:
            stored.append(value)
        else:
            needed.update(captures(op))
    return stored[::-1]


def hoist(module: ir.Module) -> None:
    recipes: dict[Hashable, int] = {}
    buffers: dict[int, _Buffer] = {}
    for function in public_functions(module):
        known = origins(function)
        if stored := _worth_storing(function, known):
            link(module, f"func.func @{PREPARE}() {{ return }}")
            prepare = ir.SymbolTable(module.operation)[PREPARE].operation
            ops = _needed(stored, known)
            numbers = _number(ops, recipes)
            new = {numbers[value]: value for value in reversed(stored) if numbers[value] not in buffers}
            filled = _store(module, [*reversed(new.values())], known, children(body(prepare))[-1])
            buffers.update((numbers[value], buffer) for value, buffer in filled.items())
            for value in stored:
                value.replace_all_uses_with(_load(ir.OpResult(value).owner.operation, buffers[numbers[value]]))
            # Those with an assertion would not go by themselves.
            for op in reversed(ops):
                if not any(users(result) for result in op.results):
                    op.erase()


def write_in_place(lowering: Lowering) -> None:
    """Computes each value straight into its global. The largest may be most of a model's weights."""
    for function in definitions(lowering.module, "func.func"):
        if symbol(function) == PREPARE:
            _unshare(function)
            lowering.run("func.func(eliminate-empty-tensors)", function)


def _unshare(function: ir.Operation) -> None:
    """Copies a tensor that one op updates and another uses. It may come to lie in a global that is already final."""
    for op in children(body(function)):
        updated = {"linalg.generic": range(len(op.operands) - len(op.results), len(op.operands)), _INSERT: range(1, 2)}
        for position in updated.get(op.name, ()):
            value = op.operands[position]
            others = [user for user in users(value) if user != op and user.name != "tensor.extract_slice"]
            if others and (source := producer(value)) is not None and source.name != "tensor.empty":
                text = f"bufferization.alloc_tensor() copy(%x) : {value.type}"
                op.operands[position] = splice(op, text, x=value)[0]


def _needed(values: list[ir.Value], origins: dict[ir.Value, int]) -> list[ir.Operation]:
    """The ops that compute `values`, in order."""
    wanted, ops = set(values), []
    for op in dict.fromkeys(map(producer, reversed(origins))):
        if op is not None and any(result in wanted for result in op.results):
            wanted.update(captures(op))
            ops.append(op)
    return ops[::-1]


def _number(ops: list[ir.Operation], recipes: dict[Hashable, int]) -> dict[ir.Value, int]:
    """Values that are computed alike get one number, as when layers or functions share a weight."""
    numbers: dict[ir.Value, int] = {}
    for op in ops:
        used = captures(op) if len(op.regions) else list(op.operands)
        inner = str(outlined(op, "recipe")[0]) if len(op.regions) else None
        recipe = op.name, *attributes_of(op).items(), inner, *(numbers[value] for value in used)
        for position, result in enumerate(op.results):
            numbers[result] = recipes.setdefault((recipe, position, result.type), len(recipes))
    return numbers


def _store(
    module: ir.Module, values: list[ir.Value], origins: dict[ir.Value, int], end: ir.Operation
) -> dict[ir.Value, _Buffer]:
    """Computes `values` into new globals before `end`."""
    buffers = {value: _declare(module, value.type) for value in values}
    addresses = {value: _address(end, buffer) for value, buffer in buffers.items()}
    copies: dict[ir.Value, ir.Value] = {}
    for op in _needed(values, origins):
        if op.name == "arith.constant" and origins[op.result]:
            # Or the fusion pass would transpose the literal itself, which takes it seconds.
            copies[op.result] = _load(end, _declare(module, op.result.type, op.attributes["value"]))
        else:
            clone(op, end, copies)
    for value, address in addresses.items():
        types = f"({value.type}, {address.type}) -> ()"
        store = f"bufferization.materialize_in_destination %x in restrict writable %y : {types}"
        splice(end, store, x=copies[value], y=address)
    return buffers


def _declare(module: ir.Module, tensor: ir.Type, literal: ir.Attribute | None = None) -> _Buffer:
    name, shaped = f"{PREPARED}{len(module.body.operations)}", ir.ShapedType(tensor)
    type = ir.MemRefType.get(shaped.shape, shaped.element_type)
    attributes = {
        "sym_name": ir.StringAttr.get(name),
        "sym_visibility": ir.StringAttr.get("private"),
        "type": ir.TypeAttr.get(type),
        "alignment": ir.IntegerAttr.get(ir.IntegerType.get_signless(64), 64),
        "initial_value": ir.UnitAttr.get() if literal is None else literal,
    }
    attributes |= {} if literal is None else {"constant": ir.UnitAttr.get()}
    ir.Operation.create("memref.global", attributes=attributes, ip=ir.InsertionPoint(module.body))
    return name, type


def _address(before: ir.Operation, buffer: _Buffer) -> ir.Value:
    return insert(before, "memref.get_global", [], buffer[1], name=ir.FlatSymbolRefAttr.get(buffer[0])).result


def _load(before: ir.Operation, buffer: _Buffer) -> ir.Value:
    tensor = ir.RankedTensorType.get(buffer[1].shape, buffer[1].element_type)
    return insert(
        before, "bufferization.to_tensor", [_address(before, buffer)], tensor, restrict=ir.UnitAttr.get()
    ).result
