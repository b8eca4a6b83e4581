"""Build 100,000 ops."""

import sys
import time

from mlir import ir
from mlir.dialects import arith, func

with ir.Context(), ir.Location.unknown():
    module, i64 = ir.Module.create(), ir.IntegerType.get_signless(64)
    with ir.InsertionPoint(module.body):
        block = func.FuncOp("f", ([i64], [i64])).add_entry_block()
    start = time.perf_counter()
    with ir.InsertionPoint(block):
        value = block.arguments[0]
        for i in range(25_000):
            constant = arith.ConstantOp(i64, i).result
            total = arith.AddIOp(value, constant).result
            value = arith.xori(arith.muli(total, value), total)
        func.ReturnOp([value])
    print(time.perf_counter() - start, file=sys.stderr)
    print(module)
