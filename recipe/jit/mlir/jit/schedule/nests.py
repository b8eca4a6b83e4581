"""Present the remaining linalg ops so that LLVM vectorises their loops, and compiles equal ones once."""

import math

from mlir import ir

from ..core.editing import (
    ancestors,
    body,
    call,
    captures,
    children,
    definitions,
    insert,
    link,
    outlined,
    producer,
    replace,
    symbol,
    users,
    walk,
)
from ..core.signature import is_row_major
from ..core.structured import copy, maps_of, outputs, reductions, structure, traits
from ..frontend.checks.lifting import REHEARSAL

PREFIX = "jit.nest"
INDEPENDENT = "jit.independent"
"""Marks an op none of whose turns reads what another writes. The source's own memrefs may overlap."""
ROLLED = "#llvm.loop_annotation<vectorize = <disable = true>, unroll = <disable = true>>"
UNROLLED = "#llvm.loop_annotation<vectorize = <disable = true>, unroll = <full = true>>"

_SMALL = 64  # turns
_BUFFERS = (ir.MemRefType, ir.UnrankedMemRefType)
_VIEWS = ("memref.subview", "memref.cast", "memref.expand_shape", "memref.collapse_shape", "memref.reinterpret_cast")


def mark(module: ir.Module) -> None:
    """An op on tensors is independent, whichever buffers it is given later."""
    for op in walk(module.operation, "linalg.generic"):
        if not any(isinstance(value.type, _BUFFERS) for value in captures(op)):
            op.attributes[INDEPENDENT] = ir.UnitAttr.get()


def order(module: ir.Module) -> None:
    # Upstream copies a strided memref by calling a function that moves one element at a time.
    for op in walk(module.operation, "memref.copy"):
        source, target = op.operands
        types = [value.type for value in (source, target) if isinstance(value.type, ir.MemRefType)]
        if len(types) == 2 and not all(map(is_row_major, types)):
            copy(op, source, target, list(range(types[0].rank)))
            op.erase()
    for op in walk(module.operation, "linalg.generic"):
        _interchange(op)
        if reductions(op):
            _reassociate(op)


def _interchange(op: ir.Operation) -> None:
    """Loops follow the output. Sums go innermost only if the largest input is contiguous along them."""
    nest, reduced = structure(op), reductions(op)
    if nest is None or not nest.count or walk(op, "linalg.index") or len(outputs(op)) != 1:
        return
    loops = [loop for loop in nest.loops(-1) if loop is not None]
    if sorted(loops + reduced) != list(range(nest.count)):
        return
    largest = max(range(len(nest.shapes)), key=lambda operand: math.prod(n or 1024 for n in nest.shapes[operand]))
    along = bool(loops) and any(loops[-1] in (index or ()) for index in nest.indices[largest][-1:])
    loops = [*loops[:-1], *reduced, loops[-1]] if along else loops + reduced
    if loops != sorted(loops):
        maps = ([str(result) for result in map.results] for map in maps_of(op))
        text = traits(loops, reduced, *maps).replace('"parallel"', "#linalg.iterator_type<parallel>")
        for named in ir.DictAttr(ir.Attribute.parse(text.replace('"reduction"', "#linalg.iterator_type<reduction>"))):
            op.attributes[named.name] = named.attr


def _reassociate(op: ir.Operation) -> None:
    """A linalg reduction promises no order, but LLVM must be told so."""
    yielded = list(children(body(op))[-1].operands)
    for argument, value in zip(list(body(op).arguments)[-len(yielded) :], yielded, strict=False):
        step = producer(value)
        if step is not None and step.name in ("arith.addf", "arith.mulf") and users(argument) == [step]:
            step.attributes["fastmath"] = ir.Attribute.parse("#arith.fastmath<reassoc>")


def _allocation(value: ir.Value) -> ir.Value | None:
    """The buffer that `value` is a view of, if that is certain."""
    op = producer(value)
    if op is None:
        return value if ir.BlockArgument(value).owner == body(_function(value)) else None
    if op.name in _VIEWS:
        return _allocation(op.operands[0])
    return value if op.name in ("memref.alloc", "memref.get_global") else None


def _function(argument: ir.Value) -> ir.Operation:
    op = ir.BlockArgument(argument).owner.owner.operation
    while op.name != "func.func" and op.parent is not None:
        op = op.parent
    return op


def _is_alone(value: ir.Value, buffers: list[ir.Value]) -> bool:
    """Whether the function allocated the memory of `value`, and no other of the buffers shares it."""
    own, others = _allocation(value), [_allocation(other) for other in buffers if other != value]
    source = None if own is None else producer(own)
    return source is not None and source.name != "memref.get_global" and all(o is not None and o != own for o in others)


def _writes_apart(op: ir.Operation) -> bool:
    """Whether an output's memory is read only by the turns that write it."""
    buffers = [value for value in captures(op) if isinstance(value.type, _BUFFERS)]
    inner = {value for each in walk(op)[1:] for value in each.operands}
    if reductions(op) and any(list(op.operands).count(x) > 1 for x in outputs(op)):
        return False  # it also reads the results so far by another name
    uses = list(zip(op.operands, maps_of(op), strict=True))
    return all(
        _is_alone(x, buffers) and x not in inner and len({map for y, map in uses if y == x}) == 1 for x in outputs(op)
    )


def _forget_offsets(op: ir.Operation) -> None:
    """Nests that differ only in where their views start can then share a function."""
    casts: dict[ir.Value, ir.Value] = {}
    for position, value in enumerate(list(op.operands)):
        if not isinstance(type := value.type, ir.MemRefType) or not isinstance(type.layout, ir.StridedLayoutAttr):
            continue
        if value not in casts:
            layout = ir.StridedLayoutAttr.get(ir.ShapedType.get_dynamic_stride_or_offset(), type.layout.strides)
            anywhere = ir.MemRefType.get(type.shape, type.element_type, layout, type.memory_space)
            casts[value] = insert(op, "memref.cast", [value], anywhere).result
        op.operands[position] = casts[value]


def _is_small(op: ir.Operation) -> bool:
    nest = structure(op)
    if nest is None or not all(map(nest.axes, range(nest.count))):
        return True
    return math.prod(nest.size(loop) or _SMALL for loop in range(nest.count)) < _SMALL


def outline(module: ir.Module) -> None:
    names: dict[str, str] = {}
    for op in [op for op in walk(module.operation, "linalg.generic") if "linalg.generic" not in ancestors(op)]:
        # An assertion in a task must stay in it, and a small op in a loop is better left to the loop.
        if len(op.results) or walk(op, "cf.assert", "func.call"):
            continue
        if ancestors(op) and (_is_small(op) or not all(name.startswith("scf.") for name in ancestors(op))):
            continue
        if INDEPENDENT not in op.attributes and _writes_apart(op):
            op.attributes[INDEPENDENT] = ir.UnitAttr.get()
        _forget_offsets(op)
        _share(module, op, outputs(op), names)
    # LLVM takes quadratic time in the number of loops that one function has.
    for op in [op for op in walk(module.operation, "scf.for") if REHEARSAL in op.attributes and not ancestors(op)]:
        if not walk(op, "cf.assert", "func.call", "linalg.", "scf.parallel", "scf.forall"):
            del op.attributes[REHEARSAL]
            _share(module, op, [], names)


def _share(module: ir.Module, op: ir.Operation, written: list[ir.Value], names: dict[str, str]) -> None:
    """Replaces `op` by a call. `names` has the functions so far, by their text."""
    scratch, values = outlined(op, "nest")
    function, buffers = children(scratch.body)[0], [v for v in values if isinstance(v.type, _BUFFERS)]
    alone = (value in written and _is_alone(value, buffers) for value in values)
    marks = [ir.DictAttr.get({"llvm.noalias": ir.UnitAttr.get()} if each else {}) for each in alone]
    function.attributes["arg_attrs"] = ir.ArrayAttr.get(marks)
    function.attributes["passthrough"] = ir.ArrayAttr.get([ir.StringAttr.get("noinline")])
    text = str(function.get_asm(use_local_scope=True, assume_verified=True))
    if text not in names:
        names[text] = f"{PREFIX}{len(names)}"
        ir.SymbolTable.set_symbol_name(function, names[text])
        link(module, scratch)
    replace(op, list(call(op, names[text], values, *op.results.types).results))


def _is_unrolled(loop: ir.Operation) -> bool:
    return "loop_annotation" in loop.attributes and loop.attributes["loop_annotation"] == ir.Attribute.parse(UNROLLED)


def restrain(module: ir.Module) -> None:
    """LLVM would spend seconds on unrolling outer loops, and on vectorising them with shuffles."""
    plain = ir.Attribute.parse(ROLLED)
    for function in definitions(module, "func.func"):
        if symbol(function).startswith(PREFIX):
            for loop in walk(function, "scf.for"):
                if len(walk(loop, "scf.for")) > 1 and not _is_unrolled(loop):
                    loop.attributes["loop_annotation"] = plain
