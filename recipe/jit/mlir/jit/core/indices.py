"""Read an op's lists of offsets and sizes, and compute with indices before it."""

from collections.abc import Sequence
from functools import reduce

from mlir import ir

from .editing import insert


def numbers(op: ir.Operation, name: str) -> list[int]:
    return list(ir.DenseI64ArrayAttr(op.attributes[name]))


def constant(before: ir.Operation, number: int) -> ir.Value:
    index = ir.IndexType.get()
    return insert(before, "arith.constant", [], index, value=ir.IntegerAttr.get(index, number)).result


def mixed(op: ir.Operation, dynamic: Sequence[ir.Value], *names: str) -> list[list[ir.Value]]:
    """The lists of numbers in the attributes `names`, whose gaps are filled from `dynamic`."""
    rest, gap = iter(dynamic), ir.ShapedType.get_dynamic_size()
    return [[next(rest) if n == gap else constant(op, n) for n in numbers(op, name)] for name in names]


def fold(before: ir.Operation, name: str, *values: ir.Value) -> ir.Value:
    return reduce(lambda a, b: insert(before, f"arith.{name}", [a, b], a.type).result, values)


def choose(before: ir.Operation, index: ir.Value, number: int, equal: ir.Value, otherwise: ir.Value) -> ir.Value:
    truth, equals = ir.IntegerType.get_signless(1), ir.IntegerAttr.get(ir.IntegerType.get_signless(64), 0)
    test = insert(before, "arith.cmpi", [index, constant(before, number)], truth, predicate=equals)
    return insert(before, "arith.select", [test.result, equal, otherwise], equal.type).result


def dynamic_sizes(before: ir.Operation, value: ir.Value) -> list[ir.Value]:
    type = ir.ShapedType(value.type)
    name = "memref.dim" if isinstance(value.type, ir.MemRefType) else "tensor.dim"
    axes = filter(type.is_dynamic_dim, range(type.rank))
    return [insert(before, name, [value, constant(before, axis)], ir.IndexType.get()).result for axis in axes]
