"""Print the KiB by which each of 500 successive async engines grows the process."""

import os
from pathlib import Path

from mlir import ir
from mlir.distribution import runtime_libs
from mlir.execution_engine import ExecutionEngine
from mlir.passmanager import PassManager

SOURCE = """
func.func @f() attributes {llvm.emit_c_interface} {
  %token = async.execute { async.yield }
  async.await %token : !async.token
  return
}"""
PIPELINE = "builtin.module(async-to-async-runtime, async-runtime-ref-counting, convert-async-to-llvm, convert-to-llvm)"


def resident_after(count: int) -> float:
    for _ in range(count):
        with ir.Context():
            module = ir.Module.parse(SOURCE)
            PassManager.parse(PIPELINE).run(module.operation)
        ExecutionEngine(module, shared_libs=runtime_libs()).invoke("f")
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1024


warm = resident_after(20)
print(f"{(resident_after(500) - warm) / 500:.1f}")
