"""memory.py engines|calls: print the KiB by which 500 async engines, or 100,000 calls, grow the process."""

import ctypes
import os
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from mlir import ir
from mlir.distribution import runtime_libs
from mlir.execution_engine import ExecutionEngine
from mlir.passmanager import PassManager
from mlir.runtime import get_ranked_memref_descriptor

SOURCE = """
func.func @task() attributes {llvm.emit_c_interface} {
  %token = async.execute { async.yield }
  async.await %token : !async.token
  return
}
func.func @take(%x: memref<4xf32>) attributes {llvm.emit_c_interface} { return }"""
PIPELINE = "builtin.module(async-to-async-runtime, async-runtime-ref-counting, convert-async-to-llvm, convert-to-llvm)"


def engine() -> ExecutionEngine:
    with ir.Context():
        module = ir.Module.parse(SOURCE)
        PassManager.parse(PIPELINE).run(module.operation)
    return ExecutionEngine(module, shared_libs=runtime_libs())


def resident_after(action: Callable[[], object], count: int) -> float:
    for _ in range(count):
        action()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1024


def growth(action: Callable[[], object], count: int) -> float:
    warm = resident_after(action, 20)
    return resident_after(action, count) - warm


def call() -> None:
    descriptor = get_ranked_memref_descriptor(np.zeros(4, np.float32))
    kept.invoke("take", ctypes.pointer(ctypes.pointer(descriptor)))


kept = engine()
print(f"{growth(call, 100_000) if sys.argv[1] == 'calls' else growth(lambda: engine().invoke('task'), 500):.0f}")
