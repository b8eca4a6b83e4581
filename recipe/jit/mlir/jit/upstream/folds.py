"""What must be done to linalg, tensor and memref ops before anything canonicalizes them."""

from mlir import ir

from ..core.editing import body, replace, walk
from ..core.structured import maps_of
from . import partial_writes, unit_axes, views


def prepare(module: ir.Module) -> None:
    spell_out_conversions(module)
    spell_out_maps(module)
    partial_writes.protect(module)
    unit_axes.spell_out(module)
    views.reshape(module)


def spell_out_conversions(module: ir.Module) -> None:
    """The folds of a fill or a copy forget that it may convert its elements. Those of a generic do not."""
    for op in walk(module.operation, "linalg.fill", "linalg.copy"):
        if op.name == "linalg.fill_rng_2d" or len(set(body(op).arguments.types)) == 1:
            continue
        _generalize(op)


def spell_out_maps(module: ir.Module) -> None:
    """On MLIR 21 a map's body has no argument for its output, and the patterns that take any linalg op expect one."""
    for op in walk(module.operation, "linalg.map"):
        if len(body(op).arguments) < len(op.operands):
            body(op).add_argument(ir.ShapedType(op.operands[-1].type).element_type, op.location)
        _generalize(op)


def _generalize(op: ir.Operation) -> None:
    """Of an op that has one output, and only parallel loops."""
    maps, parallel = maps_of(op), ir.Attribute.parse("#linalg.iterator_type<parallel>")
    attributes: dict[str, ir.Attribute] = {
        "indexing_maps": ir.ArrayAttr.get([ir.AffineMapAttr.get(each) for each in maps]),
        "iterator_types": ir.ArrayAttr.get([parallel] * maps[0].n_dims),
        "operandSegmentSizes": ir.DenseI32ArrayAttr.get([len(op.operands) - 1, 1]),
    }
    types, operands, where = op.results.types, list(op.operands), ir.InsertionPoint(op)
    new = ir.Operation.create("linalg.generic", types, operands, attributes, regions=1, loc=op.location, ip=where)
    body(op).append_to(new.regions[0])
    replace(op, list(new.results))
