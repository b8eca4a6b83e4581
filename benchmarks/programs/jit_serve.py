"""jit_serve.py FOLDER RUNNER THREADS: load an exported model, check its output, and time it for each line of input.

RUNNER is tosa, linalg, torch:MODEL or onnx. Each answer is a line of JSON.
"""

import json
import statistics
import sys
import time
import timeit
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

Loaded = tuple[str, Callable[[Any], Any]]


def ours(file: Path, threads: int) -> Loaded:
    from mlir import jit

    return "mlir.jit", jit.compile(file, threads=threads).predict


def pytorch(name: str, threads: int) -> Loaded:
    import torch
    from jit_models import MODELS

    torch.set_num_threads(threads)
    model, _ = MODELS[name]()

    def run(x: Any) -> Any:
        with torch.inference_mode():
            return model(torch.from_numpy(x)).numpy()

    return f"PyTorch {version('torch')} eager", run


def onnx(file: Path, threads: int) -> Loaded:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    return f"ONNX Runtime {version('onnxruntime')}", lambda x: session.run(None, {"input": x})[0]


def main(folder: Path, runner: str, threads: int) -> None:
    reference = dict(np.load(folder / "reference.npz"))
    x, expected = reference["input"], reference["output"]
    start = time.perf_counter()
    if runner.startswith("torch:"):
        name, run = pytorch(runner.removeprefix("torch:"), threads)
    elif runner == "onnx":
        name, run = onnx(folder / "model.onnx", threads)
    else:
        name, run = ours(folder / f"{runner}.mlir", threads)
    y = run(x)
    ready = time.perf_counter() - start
    np.testing.assert_allclose(y, expected, rtol=0, atol=1e-4 * abs(expected).max())
    print(json.dumps({"name": name, "ready": ready}), flush=True)
    for _ in sys.stdin:
        print(statistics.median(timeit.repeat(lambda: run(x), number=1, repeat=7)[2:]), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
