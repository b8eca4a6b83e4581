"""Time mlir.jit's matmuls and NumPy's, and its call. Prints JSON."""

import json
import statistics
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import ml_dtypes
import numpy as np
from mlir import jit

SHAPES = [(n, n, n) for n in (64, 127, 256, 509, 1024, 2048)] + [(100, 2000, 300), (2047, 65, 1023)]
HALF_SHAPES = [(n, n, n) for n in (128, 512, 1024)]
TYPES = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32}
ROUNDS = 9
Call = Callable[[], Any]
Shape = tuple[int, int, int]

MATMUL = """
!a = tensor<{0}x{1}x{4}>
!b = tensor<{1}x{2}x{4}>
!c = tensor<{0}x{2}x{4}>
func.func @f(%a: !a, %b: !b) -> !c {{
  %zero = arith.constant 0.0 : {4}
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


def in_turn(*calls: Call) -> list[list[float]]:
    """The seconds of each, in every round."""
    timers = [timeit.Timer(call) for call in calls]
    numbers = [max(1, int(0.02 / min(timer.repeat(2, 1)))) for timer in timers]
    rounds = [[timer.timeit(n) / n for timer, n in zip(timers, numbers, strict=True)] for _ in range(ROUNDS)]
    return list(map(list, zip(*rounds, strict=True)))


def checked(function: Callable[..., Any], a: Any, b: Any) -> Call:
    """A result may be off by its own last place, and by the error of a sum in f32."""
    expected = a.astype(np.float32) @ b.astype(np.float32)
    place = float(ml_dtypes.finfo(a.dtype).eps)
    np.testing.assert_allclose(function(a, b).astype(np.float32), expected, rtol=place, atol=1e-4 * len(b) ** 0.5)
    return partial(function, a, b)


def row(calls: Callable[[Shape], list[Call]], shape: Shape) -> dict[str, Any]:
    try:
        return {"shape": shape, "seconds": in_turn(*calls(shape))}
    except (jit.CompileError, AssertionError) as error:
        return {"shape": shape, "fault": " ".join(str(error).split())[:300]}


def main() -> None:
    random = np.random.default_rng(0)
    x, add = random.random(4, np.float32), jit.compile(ADD).f
    np.testing.assert_array_equal(add(x, x), x + x)
    call = statistics.median(in_turn(partial(add, x, x))[0])

    def operands(m: int, k: int, n: int, element: str) -> list[Any]:
        return [random.standard_normal(shape, np.float32).astype(TYPES[element]) for shape in ((m, k), (k, n))]

    def static(m: int, k: int, n: int, element: str) -> Any:
        return jit.compile(MATMUL.format(m, k, n, "", element)).f

    dynamic = jit.compile(MATMUL.format("?", "?", "?", "[%rows, %columns]", "f32")).f

    def single(shape: Shape) -> list[Call]:
        a, b = operands(*shape, "f32")
        return [checked(static(*shape, "f32"), a, b), checked(dynamic, a, b), partial(np.matmul, a, b)]

    def half(shape: Shape) -> list[Call]:
        return [checked(static(*shape, element), *operands(*shape, element)) for element in TYPES]

    figures = {"single": [row(single, each) for each in SHAPES], "half": [row(half, each) for each in HALF_SHAPES]}
    print(json.dumps({"numpy": f"NumPy {np.__version__}", "call": call, **figures}))


if __name__ == "__main__":
    main()
