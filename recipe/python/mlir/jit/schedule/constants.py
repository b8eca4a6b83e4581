"""Move work that depends only on constants, such as packing weights, to a function that runs once."""

import math

from mlir import ir

from ..editing import body, captures, children, clone, link, producer, splice, users, walk
from ..entries import PREPARE
from ..signature import public_functions

_WORK = ("linalg.generic", "tensor.pad", "tensor.concat")
_PURE = ("arith.", "math.", "complex.", "affine.apply", "linalg.", "tensor.", "cf.assert")
_GROWTH = 32  # a value this much larger than its sources is a broadcast, and is cheaper to fuse than to store


def _origins(function: ir.Operation) -> dict[ir.Value, int]:
    """Each constant value, with the elements of the largest literal or index computation that it comes from."""
    origins: dict[ir.Value, int] = {}
    for op in children(body(function)):
        if not op.name.startswith(_PURE) or not all(value in origins for value in op.operands):
            continue
        used = captures(op)
        if all(value in origins for value in used) and len(walk(op)) == len(walk(op, *_PURE)):
            for result in op.results:
                if not isinstance(result.type, ir.ShapedType) or result.type.has_static_shape:
                    literal = op.name == "arith.constant" and not getattr(op.attributes["value"], "is_splat", False)
                    origins[result] = _size(result) if literal else max((origins[value] for value in used), default=0)
    return origins


def _size(value: ir.Value) -> int:
    return math.prod(value.type.shape) if isinstance(value.type, ir.RankedTensorType) else 0


def hoist(module: ir.Module) -> None:
    end = None
    for function in public_functions(module):
        origins = _origins(function)
        stored: list[ir.Value] = []
        needed = {
            value
            for op in walk(function)
            if not any(r in origins for r in op.results) and _outer(op, origins)
            for value in op.operands
        }
        for value in reversed(origins):
            op = producer(value)
            if op is not None and value in needed:
                if op.name in _WORK and 0 < _size(value) <= _GROWTH * origins[value]:
                    stored.append(value)
                else:
                    needed.update(captures(op))
        if stored and end is None:
            link(module, f"func.func @{PREPARE}() {{ return }}")
            end = children(body(children(module.body)[-1]))[0]
        if end is not None:
            _move(module, stored[::-1], origins, end)


def _outer(op: ir.Operation, origins: dict[ir.Value, int]) -> bool:
    """Whether `op` is not part of the body of a constant op."""
    return (
        op.parent is None
        or op.name == "func.func"
        or (not any(r in origins for r in op.parent.results) and _outer(op.parent, origins))
    )


def _move(module: ir.Module, stored: list[ir.Value], origins: dict[ir.Value, int], end: ir.Operation) -> None:
    wanted, ops = set(stored), []
    for op in dict.fromkeys(map(producer, reversed(origins))):
        if op is not None and any(result in wanted for result in op.results):
            wanted.update(captures(op))
            ops.append(op)
    copies: dict[ir.Value, ir.Value] = {}
    for op in reversed(ops):
        clone(op, end, copies)
    for value in stored:
        name, tensor = f"jit.constant{len(module.body.operations)}", value.type
        buffer = ir.MemRefType.get(tensor.shape, tensor.element_type)
        link(module, f'memref.global "private" @{name} : {buffer} = uninitialized {{alignment = 64}}')
        declaration = f'memref.global "private" @{name} : {buffer} = uninitialized'
        address = f"%buffer = memref.get_global @{name} : {buffer}\n"
        store = f"bufferization.materialize_in_destination %x in writable %buffer : ({tensor}, {buffer}) -> ()"
        splice(end, address + store, declaration, x=copies[value])
        load = f"bufferization.to_tensor %buffer restrict : {buffer} to {tensor}"
        value.replace_all_uses_with(splice(producer(value), address + load, declaration)[0])
    # Those with an assertion would not go by themselves.
    for op in ops:
        if not any(users(result) for result in op.results):
            op.erase()
