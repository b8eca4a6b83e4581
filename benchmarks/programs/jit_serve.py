"""jit_serve.py RUNNER SOURCE FOLDER: load and time a model on request. FOLDER has its inputs and right outputs.

RUNNER is jit, onnx, litert or iree. SOURCE is a file, or for jit also the name of a PyTorch model.
A request is a line: `wait`, `load THREADS` or `time`. Each answer is a line of JSON.
"""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

TURN = 0.12  # seconds
Call = Callable[[], Any]
Inputs = dict[str, Any]
Loader = Callable[[int], Call]
"""Takes the number of threads. Imports and the making of a PyTorch module come before it, and are not timed."""


def ours(source: str, inputs: Inputs) -> Loader:
    from mlir import jit

    if os.path.isabs(source):
        return lambda threads: partial(jit.load(source, threads=threads), *inputs.values())

    import torch
    from jit_models import make

    case, tensors = make(source), list(map(torch.from_numpy, inputs.values()))
    load = partial(jit.load, case.module, case.examples, dynamic_shapes=case.dynamic_shapes)
    return lambda threads: partial(load(threads=threads), *tensors)


def onnx(source: str, inputs: Inputs) -> Loader:
    import onnxruntime

    def load(threads: int) -> Call:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
        return partial(session.run, None, inputs)

    return load


def litert(source: str, inputs: Inputs) -> Loader:
    from ai_edge_litert.interpreter import Interpreter

    def load(threads: int) -> Call:
        interpreter = Interpreter(source, num_threads=threads)
        interpreter.allocate_tensors()
        given = [(each["index"], x) for each, x in zip(interpreter.get_input_details(), inputs.values(), strict=True)]
        wanted = [each["index"] for each in interpreter.get_output_details()]

        def call() -> list[Any]:
            for index, value in given:
                interpreter.set_tensor(index, value)
            interpreter.invoke()
            return list(map(interpreter.get_tensor, wanted))

        return call

    return load


def iree(source: str, inputs: Inputs) -> Loader:
    from iree import runtime

    def load(threads: int) -> Call:
        """The inputs are on the device already, and the outputs stay there."""
        runtime.flags.parse_flags(f"--task_topology_group_count={threads}")
        device = runtime.get_driver("local-task" if threads > 1 else "local-sync").create_default_device()
        config = runtime.Config(device=device)
        module = runtime.VmModule.mmap(config.vm_instance, source)
        (name,) = (name for name in module.function_names if not name.startswith("__") and "$" not in name)
        function = runtime.load_vm_module(module, config)[name]
        return partial(function, *(runtime.asdevicearray(device, value) for value in inputs.values()))

    return load


def error(results: Any, expected: list[Any]) -> float:
    """The largest in any output, as a part of that output's largest value. It is NaN if a result is."""
    results = list(map(np.asarray, results if isinstance(results, tuple | list) else [results]))
    if [(each.shape, each.dtype) for each in results] != [(each.shape, each.dtype) for each in expected]:
        return float("inf")
    pairs = ((ours.astype(float), right.astype(float)) for ours, right in zip(results, expected, strict=True))
    return float(np.max([abs(ours - right).max() / abs(right).max() for ours, right in pairs]))


def turn(call: Call) -> float:
    """The first calls refill the processor's caches and wake the threads, so a third are left out."""
    moments = [time.perf_counter()]
    while moments[-1] - moments[0] < TURN:
        call()
        moments.append(time.perf_counter())
    seconds = np.diff(moments).tolist()
    return float(statistics.median(seconds[(len(seconds) + 1) // 3 :]))


def main(runner: str, source: str, folder: Path) -> None:
    # Libraries print to standard output too.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    expected = list(np.load(folder / "outputs.npz").values())
    load = {"jit": ours, "onnx": onnx, "litert": litert, "iree": iree}[runner](
        source, dict(np.load(folder / "inputs.npz"))
    )
    for request, *arguments in map(str.split, sys.stdin):
        answer = {}
        if request == "load":
            start, before = time.perf_counter(), sum(os.times()[:4])
            call = load(int(*arguments))
            answer = {"wall": time.perf_counter() - start, "cpu": sum(os.times()[:4]) - before}
            # A second call may find what the first left in its buffers.
            answer["error"] = float(np.max([error(call(), expected) for _ in range(2)]))
        elif request == "time":
            answer = {"seconds": turn(call)}
        print(json.dumps(answer), file=answers)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
