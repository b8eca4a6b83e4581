"""Drop the signs from a module's types, once the rules have put each sign into the arithmetic."""

from mlir import ir

from ...core.editing import attributes_of, replace, walk
from . import literals
from .scalars import signless


def _dropped(type: ir.Type) -> ir.Type:
    if isinstance(type, ir.FunctionType):
        return ir.FunctionType.get(list(map(_dropped, type.inputs)), list(map(_dropped, type.results)))
    if isinstance(type, ir.RankedTensorType):
        return ir.RankedTensorType.get(type.shape, _dropped(type.element_type), type.encoding)
    if isinstance(type, ir.UnrankedTensorType):
        return ir.UnrankedTensorType.get(_dropped(type.element_type))
    if isinstance(type, ir.MemRefType):
        return ir.MemRefType.get(type.shape, _dropped(type.element_type), type.layout, type.memory_space)
    if isinstance(type, ir.VectorType):
        return ir.VectorType.get(type.shape, _dropped(type.element_type), scalable=type.scalable_dims)
    return signless(type)


def drop(module: ir.Module) -> None:
    ops = walk(module.operation)
    for op in ops:
        for value in (*op.results, *(value for region in op.regions for block in region for value in block.arguments)):
            value.set_type(_dropped(value.type))
        for name, attribute in attributes_of(op).items():
            if isinstance(attribute, ir.TypeAttr):
                op.attributes[name] = ir.TypeAttr.get(_dropped(attribute.value))
            elif name in ("value", "initial_value") and isinstance(type := attribute.type, ir.RankedTensorType):
                op.attributes[name] = literals.without_sign(attribute, type)
    for op in ops:
        if op.name == literals.RETYPE and [x.type for x in op.operands] == [x.type for x in op.results]:
            replace(op, list(op.operands))
