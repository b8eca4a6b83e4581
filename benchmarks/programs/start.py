"""Import the bindings and the JIT, and make a context."""

import sys
import time

start = time.perf_counter()
from mlir import execution_engine, ir  # noqa: E402

context = ir.Context()
print(time.perf_counter() - start, file=sys.stderr)
print(execution_engine.ExecutionEngine.__name__, ir.Type.parse("f32", context))
