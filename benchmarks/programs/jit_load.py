"""jit_load.py FOLDER RUNNER [CACHE]: load an ONNX file, answer once, and print a line of JSON on what that took.

RUNNER is jit or onnx. The peak includes the importer, which is a child process.
"""

import json
import resource
import sys
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np


def ours(file: Path) -> Any:
    from mlir import jit

    return jit.load(file, cache=sys.argv[3] if sys.argv[3:] else False)


def onnx(file: Path) -> Callable[[Any], Any]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    return lambda x: session.run(None, {"input": x})[0]


def kilobytes(kind: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(kind))


def main(folder: Path, runner: str) -> None:
    x = np.load(folder / "inputs.npz")["input"]
    run = (onnx if runner == "onnx" else ours)(folder / "model.onnx")
    y = run(x)
    answered, own, children = time.time(), *map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    for _ in range(2):
        y = run(x)
    figures = {
        "answered": answered,
        "cpu": sum(usage.ru_utime + usage.ru_stime for usage in (own, children)),
        "peak": max(kilobytes("VmHWM"), children.ru_maxrss) / 1024,
        "steady": kilobytes("VmRSS") / 1024,
        "name": f"ONNX Runtime {version('onnxruntime')}" if runner == "onnx" else "mlir.jit",
    }
    (expected,) = np.load(folder / "outputs.npz").values()
    np.testing.assert_allclose(y, expected, rtol=0, atol=1e-4 * abs(expected).max())
    print(json.dumps(figures))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
