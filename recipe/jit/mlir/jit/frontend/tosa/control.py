"""Branches, loops and variables."""

from collections.abc import Sequence
from dataclasses import replace

from mlir import ir

from ...core.editing import children
from . import literals
from .scalars import emit, literal, signless
from .sites import Site, lower_block, rule
from .tensors import Tensor


def _run(site: Site, region: int, arguments: Sequence[Tensor]) -> tuple[list[ir.Operation], list[Tensor]]:
    """Lowers a region where it stands. Gives its ops without the last, and what that one yields."""
    block = site.op.regions[region].blocks[0]
    inner = replace(site, known=site.known.new_child())
    site.require(len(block.arguments) in (0, len(arguments)))
    with ir.InsertionPoint.at_block_begin(block):
        for argument, x in zip(block.arguments, arguments, strict=False):
            argument.replace_all_uses_with(inner.export(x, argument.type))
    inner.known = lower_block(block, site.origin, inner.known)
    end = children(block)[-1]
    with ir.InsertionPoint(end):
        results = [inner.tensor(value) for value in end.operands]
    return children(block)[:-1], results


def _carrier(stated: ir.Type, x: Tensor) -> ir.Type:
    """The type in which a value leaves a region: as the source has it, but with a rank and without a sign."""
    shape = stated.shape if isinstance(stated, ir.RankedTensorType) else [ir.ShapedType.get_dynamic_size()] * x.rank
    return ir.RankedTensorType.get(shape, signless(x.element))


def _carried(site: Site, tensors: Sequence[Tensor], types: Sequence[ir.Type]) -> list[ir.Value]:
    site.require(len(tensors) == len(types))
    inner = replace(site, known=site.known.new_child())
    return [inner.export(x, type) for x, type in zip(tensors, types, strict=True)]


def _received(site: Site, values: Sequence[ir.Value]) -> list[Tensor]:
    inner = replace(site, known=site.known.new_child())
    return [inner.tensor(value) for value in values]


@rule("cond_if")
def branch(site: Site, condition: Tensor, *operands: Tensor) -> list[Tensor]:
    branches = [_run(site, region, operands) for region in (0, 1)]
    site.require(len(branches[0][1]) == len(site.op.results))
    types = [_carrier(result.type, x) for result, x in zip(site.op.results, branches[0][1], strict=True)]
    op = ir.Operation.create("scf.if", types, [site.scalar(condition).value], regions=2)
    for region, (ops, results) in zip(op.regions, branches, strict=True):
        block = region.blocks.append()
        for inner in ops:
            block.append(inner)
        with ir.InsertionPoint(block):
            ir.Operation.create("scf.yield", [], _carried(site, results, types))
    return _received(site, list(op.results))


@rule("while_loop")
def loop(site: Site, *operands: Tensor) -> list[Tensor]:
    site.require(len(operands) == len(site.op.results))
    types = [_carrier(result.type, x) for result, x in zip(site.op.results, operands, strict=True)]
    op = ir.Operation.create("scf.while", types, _carried(site, operands, types), regions=2)
    for number, region in enumerate(op.regions):
        block = region.blocks.append(*types)
        with ir.InsertionPoint(block):
            ops, results = _run(site, number, _received(site, list(block.arguments)))
            for inner in ops:
                block.append(inner)
            if number:
                ir.Operation.create("scf.yield", [], _carried(site, results, types))
            else:
                ir.Operation.create("scf.condition", [], [site.scalar(results[0]).value, *block.arguments])
    return _received(site, list(op.results))


def _name(op: ir.Operation) -> str:
    return ir.StringAttr(op.attributes["name" if "name" in op.attributes else "sym_name"]).value


def declare(site: Site, module: ir.Module) -> None:
    """Replaces a `tosa.variable`, wherever it stands, by a global. Without an initial value it starts as zeros."""
    attributes = site.op.attributes
    element = site.supported(ir.TypeAttr(attributes["type"]).value)
    shape = site.numbers("var_shape")
    if any(size < 0 for size in shape):
        site.refuse("its sizes must be static")
    type = ir.RankedTensorType.get(shape, signless(element))
    if "initial_value" in attributes:
        value = literals.without_sign(attributes["initial_value"], ir.RankedTensorType.get(shape, element))
    else:
        value = ir.DenseElementsAttr.get_splat(type, literal(0, element))
    name = f"tosa.variable.{_name(site.op)}"  # a function may have the variable's own name
    if name in ir.SymbolTable(module.operation):
        site.refuse("another variable has its name")
    properties = {"sym_name": ir.StringAttr.get(name), "sym_visibility": ir.StringAttr.get("private")}
    contents = {"type": ir.TypeAttr.get(type), "is_mutable": ir.UnitAttr.get(), "value": value}
    where = ir.InsertionPoint.at_block_begin(module.body)
    ir.Operation.create("ml_program.global", attributes={**properties, **contents}, loc=site.op.location, ip=where)
    site.known["variable", _name(site.op)] = ir.FlatSymbolRefAttr.get(name), type
    site.op.erase()


@rule("variable_read", "variable_write")
def access(site: Site, *written: Tensor) -> list[Tensor]:
    if ("variable", _name(site.op)) not in site.known:
        site.refuse("its variable is not declared")
    symbol, type = site.known["variable", _name(site.op)]
    if not written:
        return _received(site, [emit("ml_program.global_load", [], type, **{"global": symbol})])
    ir.Operation.create("ml_program.global_store", [], _carried(site, written, [type]), {"global": symbol})
    return []
