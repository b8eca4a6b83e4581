"""mlir.jit's f32 matmuls beside NumPy's, its f16 and bf16 matmuls beside its f32, and the time of a call."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from benchmarks import ratios
from benchmarks.measure import Series
from benchmarks.peers import PROGRAMS
from benchmarks.tables import table
from feedstock.errors import Failure


def _show(titles: list[str], matmuls: list[dict[str, Any]]) -> None:
    """The last series of each is what the others are compared with."""
    rows, pairs, faults = [], [], []
    for matmul in matmuls:
        shape = " x ".join(map(str, matmul["shape"]))
        if "fault" in matmul:
            rows.append([shape, "fails", "", "", ""])
            faults.append(f"{shape}: {matmul['fault']}")
            continue
        *ours, base = map(Series, matmul["seconds"])
        pairs += [(series, base) for series in ours]
        cells = ", ".join(ratios.cell(series, base) for series in ours)
        rows.append([shape, *map(ratios.time, (*ours, base)), cells])
    if not faults:
        rows.append(["**worst**", "", "", "", f"**{max(ratios.printed(*pair) for pair in pairs):.2f}**"])
    table([*titles, "Ratios"], rows, faults + ratios.warning(pairs))


def report(python: Path) -> bool:
    """Prints the tables, and tells whether every matmul has its ratios."""
    # A setting such as OPENBLAS_CORETYPE would keep NumPy from this processor's best kernels.
    plain = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    alone = {**plain, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    done = subprocess.run([python, PROGRAMS / "jit_kernels.py"], env=alone, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failure(f"the matmuls failed:\n{done.stderr[-3000:]}")
    figures = json.loads(done.stdout)
    _show(["f32 matmul, M x K x N", "Static", "Dynamic", figures["numpy"]], figures["single"])
    _show(["Matmul, M x K x N", "f16", "bf16", "f32"], figures["half"])
    table(["Call", "mlir.jit"], [["add two `tensor<4xf32>`", f"{figures['call'] * 1e6:.1f} µs"]])
    return not any("fault" in matmul for matmul in figures["single"] + figures["half"])
