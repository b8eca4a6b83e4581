"""Run the check for foreign libraries as `import mlir.ir` does, imports of its own included."""

import importlib.util
import sys
import sysconfig
import time

path = f"{sysconfig.get_path('platlib')}/mlir/_mlir_libs/_distributor_init.py"
spec = importlib.util.spec_from_file_location("guard", path)
assert spec and spec.loader
start = time.perf_counter()
spec.loader.exec_module(importlib.util.module_from_spec(spec))
print(time.perf_counter() - start, file=sys.stderr)
