"""MLIR 22 turns a choice between two whole tensors into a loop over both, as if their sizes were equal."""

from mlir import ir

from ..core.editing import replace, walk


def branch(module: ir.Module) -> None:
    for op in walk(module.operation, "arith.select"):
        (flag, *choices), type = op.operands, op.result.type
        if not isinstance(type, ir.RankedTensorType) or type.has_static_shape or isinstance(flag.type, ir.ShapedType):
            continue
        choice = ir.Operation.create("scf.if", [type], [flag], regions=2, loc=op.location, ip=ir.InsertionPoint(op))
        for region, value in zip(choice.regions, choices, strict=True):
            where = ir.InsertionPoint(ir.Block.create_at_start(region, [], []))
            ir.Operation.create("scf.yield", [], [value], loc=op.location, ip=where)
        replace(op, list(choice.results))
