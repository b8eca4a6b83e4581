import subprocess
import sys
from pathlib import Path

import pytest

FOLDERS = [Path(__file__).parents[1] / name for name in ("common", "mlir-python")]
OTHER = Path(sys.prefix, "lib/libLLVM.so.19.1")


@pytest.mark.parametrize("scope", ["RTLD_LOCAL", "RTLD_GLOBAL"])
@pytest.mark.parametrize("first", [0, 1], ids=["mlir first", "the other first"])
def test_both_compile_and_run_in_turn(first, scope):
    turns = 3 * ["import harness; harness.check_square()", f"llvm_jit.check_square(sys.argv[1], ctypes.{scope})"]
    program = "; ".join(["import ctypes, sys; sys.path += sys.argv[2:]; import llvm_jit", *turns[first : first + 4]])
    subprocess.run([sys.executable, "-c", program, OTHER, *FOLDERS], check=True)
