"""Run a model in its own runtime too, and compare the answers and the times."""

import importlib.metadata
import statistics
import timeit
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..models import Model, files

ROUNDS = 9
_ROUND = 0.05  # seconds
Call = Callable[[], Any]


def _onnx_runtime(path: Path, inputs: Mapping[str, Any], threads: int) -> Call:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    # Or its idle threads would take the cores while ours are timed.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    return partial(session.run, None, dict(inputs))


def _litert(path: Path, inputs: Mapping[str, Any], threads: int) -> Call:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(path), num_threads=threads)
    given = [(each["index"], x) for each, x in zip(interpreter.get_input_details(), inputs.values(), strict=True)]
    wanted = [each["index"] for each in interpreter.get_output_details()]
    for index, value in given:
        interpreter.resize_tensor_input(index, value.shape)
    interpreter.allocate_tensors()

    def call() -> list[Any]:
        for index, value in given:
            interpreter.set_tensor(index, value)
        interpreter.invoke()
        return list(map(interpreter.get_tensor, wanted))

    return call


_PEERS = {"onnx": ("ONNX Runtime", "onnxruntime", _onnx_runtime), "tflite": ("LiteRT", "ai-edge-litert", _litert)}


def medians(calls: Sequence[Call]) -> tuple[list[float], int]:
    """The seconds of each, timed in turn, and the calls in a round."""
    timers = list(map(timeit.Timer, calls))
    count = max(1, int(_ROUND / max(timer.timeit(1) for timer in timers)))
    rounds = [[timer.timeit(count) / count for timer in timers] for _ in range(ROUNDS)]
    return list(map(statistics.median, zip(*rounds, strict=True))), count


def _error(ours: Any, theirs: Any) -> str:
    if ours.shape != theirs.shape:
        return f"the shape is {ours.shape}, against {theirs.shape}"
    ours, theirs = ours.astype(float), theirs.astype(float)
    differ = (ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs))
    largest = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
    return f"{np.abs(ours[differ] - theirs[differ]).max(initial=0):.3g} (values up to {largest:.3g})"


def report(path: Path, model: Model, inputs: Sequence[Any], outputs: Mapping[str, Any], threads: int) -> None:
    name, project, start = _PEERS[files.kind_of(path)]
    calls: list[Call] = [partial(model, *inputs)]
    try:
        peer = start(path, dict(zip(model.inputs, inputs, strict=True)), threads)
        expected = peer()
    except ImportError:
        print(f"{name} is not installed, so there is nothing to compare with. Run: python -m pip install {project}")
    except Exception as error:
        print(f"{name} cannot run this model, so there is nothing to compare with: {error}")
    else:
        calls.append(peer)
        for (output, ours), theirs in zip(outputs.items(), expected, strict=True):
            print(f"largest error in {output}: {_error(ours, theirs)}")
    (own, *others), _ = medians(calls)
    print(f"mlir.jit: {own * 1e3:.4g} ms")
    for other in others:
        version = "".join(f" {found.version}" for found in importlib.metadata.distributions(name=project))
        print(f"{name}{version}: {other * 1e3:.4g} ms (mlir.jit takes {own / other:.2f} times as long)")
