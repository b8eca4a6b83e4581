"""The benchmark of mlir.jit prints no figure that flatters it."""

import sys
import time

import numpy as np
import pytest

from benchmarks import contenders, inference, ratios
from benchmarks.measure import Series
from benchmarks.models import MODELS
from benchmarks.programs.jit_serve import error
from feedstock.errors import Failure

NAMES = {"jit": "mlir.jit", "onnx": "ONNX Runtime", "iree": "IREE"}

# In place of a Python: a runtime whose idle thread never rests, and whose "time" is the CPU time it has had.
SPINNER = """
import json, sys, threading, time
def spin():
    while True: pass
threading.Thread(target=spin, daemon=True).start()
for line in sys.stdin:
    print(json.dumps({"error": 0.5, "seconds": time.process_time()}), flush=True)
"""


def result(name, faults=None, **milliseconds):
    times = {runner: Series([value / 1e3] * 7) for runner, value in milliseconds.items()}
    return inference.Result(MODELS[name], times, faults or {})


def test_the_ratios_are_to_the_fastest_peer(capsys):
    refused = {"iree": ("cannot compile", "an op")}
    results = [result("resnet18", jit=8, onnx=4, iree=2), result("lstm", refused, jit=1, onnx=4)]
    inference.show([*results, result("minilm_int8", jit=9, onnx=1, iree=3)], 1, NAMES)
    lines = capsys.readouterr().out.splitlines()
    assert lines[3:] == [
        "| ResNet-18 | 8 ms | 4 ms | 2 ms | 4.00 |",
        "| LSTM, 2 x 256, 50 steps | 1 ms | 4 ms | cannot compile | 0.25 |",
        "| int8 MiniLM, ONNX | 9 ms | 1 ms | 3 ms | 9.00 |",
        "| **f32: geometric mean of 2** |  |  |  | **1.00** |",
        "| **f32: worst** (ResNet-18) |  |  |  | **4.00** |",
        "| **int8: geometric mean of 1** |  |  |  | **9.00** |",
        "| **int8: worst** (int8 MiniLM, ONNX) |  |  |  | **9.00** |",
        "",
        "LSTM, 2 x 256, 50 steps: IREE cannot compile: an op",
    ]


@pytest.mark.parametrize(("failed", "other"), [("jit", "onnx"), ("onnx", "jit")])
def test_there_is_no_mean_without_every_model(capsys, failed, other):
    broken = result("lstm", {failed: ("fails", "wrong")}, iree=9, **{other: 1})
    inference.show([result("resnet18", jit=1, onnx=1), broken], 1, NAMES)
    output = capsys.readouterr().out
    assert f"{NAMES[failed]} fails: wrong" in output
    assert "mean" not in output


@pytest.mark.parametrize(
    ("ours", "peer", "noisy"),
    [
        ([10, 10, 10, 10, 30], [5, 5, 5, 5, 5], False),
        ([8, 9, 10, 11, 12], [8, 9, 10, 11, 12], True),
        ([10, 10, 10, 11, 11], [10, 10, 11, 11, 11], True),
    ],
    ids=["one slow round", "spread", "disagreement"],
)
def test_noise_is_reported(ours, peer, noisy):
    pair = Series(ours), Series(peer)
    assert ("noisy" in ratios.cell(*pair)) == bool(ratios.warning([pair])) == noisy


def test_a_wrong_output_has_an_error():
    right = np.array([100, -128], np.int8)
    assert error((right, right), [right, right]) == 0
    assert error(np.array([100, 127], np.int8), [right]) == 255 / 128
    assert error(right[None], [right]) == error(right, [right, right]) == np.inf
    assert np.isnan(error([np.ones(1), np.full(1, np.nan)], [np.ones(1)] * 2))


def test_a_contender_is_checked_and_takes_no_cores_between_turns(tmp_path):
    python = tmp_path / "python"
    python.write_text(f"#!{sys.executable}{SPINNER}")
    python.chmod(0o755)
    with contenders.start(python, "jit", "model", tmp_path) as contender:
        with pytest.raises(Failure, match=r"wrong by 0\.5"):
            contender.load(1, 0.1)
        before = contender.time()
        time.sleep(0.4)
        assert contender.time() - before < 0.1
