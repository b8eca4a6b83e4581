"""Time mlir.jit's matmuls beside NumPy's, and its call. Prints a line of JSON for each."""

import json
import statistics
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from mlir import jit

SHAPES = [(n, n, n) for n in (64, 127, 256, 509, 1024, 2048)] + [(100, 2000, 300), (2047, 65, 1023)]

MATMUL = """
!a = tensor<{0}x{1}xf32>
!b = tensor<{1}x{2}xf32>
!c = tensor<{0}x{2}xf32>
func.func @f(%a: !a, %b: !b) -> !c {{
  %zero = arith.constant 0.0 : f32
  %first = arith.constant 0 : index
  %second = arith.constant 1 : index
  %rows = tensor.dim %a, %first : !a
  %columns = tensor.dim %b, %second : !b
  %zeros = tensor.splat %zero{3} : !c
  %c = linalg.matmul ins(%a, %b : !a, !b) outs(%zeros : !c) -> !c
  return %c : !c
}}"""

ADD = """
func.func @f(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  %c = arith.addf %a, %b : tensor<4xf32>
  return %c : tensor<4xf32>
}"""


def in_turn(*calls: Callable[[], Any]) -> list[float]:
    """The median seconds of each."""
    timers = [timeit.Timer(call) for call in calls]
    number = max(1, int(0.02 / min(timers[0].repeat(2, 1))))
    rounds = [[timer.timeit(number) / number for timer in timers] for _ in range(9)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def main() -> None:
    random = np.random.default_rng(0)
    x, add = random.random(4, np.float32), jit.compile(ADD).f
    np.testing.assert_array_equal(add(x, x), x + x)
    print(json.dumps({"name": f"NumPy {np.__version__}", "call": in_turn(partial(add, x, x))[0]}))

    dynamic = jit.compile(MATMUL.format("?", "?", "?", "[%rows, %columns]")).f
    for m, k, n in SHAPES:
        a, b = random.standard_normal((m, k), np.float32), random.standard_normal((k, n), np.float32)
        calls = [partial(f, a, b) for f in (jit.compile(MATMUL.format(m, k, n, "")).f, dynamic, np.matmul)]
        for call in calls[:2]:
            np.testing.assert_allclose(call(), a @ b, rtol=0, atol=1e-4 * k**0.5)
        print(json.dumps({"shape": [m, k, n], "seconds": in_turn(*calls)}), flush=True)


if __name__ == "__main__":
    main()
