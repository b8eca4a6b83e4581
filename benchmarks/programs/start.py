"""start.py [MODULE...]: import the modules, the bindings, the JIT and three dialects, and make a context."""

import importlib
import sys
import time

start = time.perf_counter()
for name in sys.argv[1:]:
    importlib.import_module(name)
from mlir import execution_engine, ir  # noqa: E402
from mlir.dialects import arith, func, scf  # noqa: E402

context = ir.Context()
print(time.perf_counter() - start, file=sys.stderr)
print(execution_engine.ExecutionEngine.__name__, ir.Type.parse("f32", context))
print(*(op.OPERATION_NAME for op in (arith.AddIOp, func.FuncOp, scf.ForOp)))
