"""TOSA ops on random and dynamic shapes, against the specification's loops in NumPy."""

import math

import numpy as np
import pytest
from kit import function, same, sample, seeds
from mlir import jit
from tosa_kit import NONE, Constant, Shape, array, build, compare

ANY = "tensor<?x?xf32>"


def transposed_convolution(random):
    kernel, strides, pixels = (random.integers(1, 5, 2).tolist() for _ in range(3))
    pads = [int(random.integers(1 - kernel[side // 2], 3)) for side in range(4)]
    x, weights, bias = sample("i8", 2, *pixels, 3), sample("i8", 5, *kernel, 3), sample("i32", random.choice([1, 5]))
    sizes = [(pixels[n] - 1) * strides[n] + kernel[n] + pads[2 * n] + pads[2 * n + 1] for n in (0, 1)]
    if min(sizes) < 1:
        return transposed_convolution(random)
    result = np.zeros((2, *sizes, 5), np.int32) + bias
    for i, j, k, m in np.ndindex(*pixels, *kernel):
        row, column = i * strides[0] + pads[0] + k, j * strides[1] + pads[2] + m
        if 0 <= row < sizes[0] and 0 <= column < sizes[1]:
            result[:, row, column] += (np.int32(x[:, i, j]) - 3) @ (np.int32(weights[:, k, m]) + 2).T
    attributes = f"out_pad = {array(*pads)}, stride = {array(*strides)}, acc_type = i32"
    return [x, weights, bias, Constant("i8", 3), Constant("i8", -2)], attributes, result


def resize(random):
    x = sample(random.choice(["i8", "f32"]), 1, *random.integers(2, 5, 2), 2)
    bilinear, result = random.random() < 0.7, x.astype(float)
    scales, offsets, borders = [], [], []
    for axis in (1, 2):
        unit, step, count = random.integers(1, 7, 3).tolist()
        offset = int(random.integers(-unit, unit))
        first, distance = np.divmod(np.arange(count) * step + offset, unit)
        low, high = (result.take((first + n).clip(0, x.shape[axis] - 1), axis) for n in (0, 1))
        distance = distance.reshape(-1, *[1] * (3 - axis))
        result = low * (unit - distance) + high * distance if bilinear else np.where(2 * distance >= unit, high, low)
        result /= unit if bilinear and x.dtype != np.int8 else 1
        scales, offsets = [*scales, unit, step], [*offsets, offset]
        borders.append((count - 1) * step + offset - (x.shape[axis] - 1) * unit)
    result = result.astype(np.int32 if bilinear and x.dtype == np.int8 else x.dtype)
    mode = "BILINEAR" if bilinear else "NEAREST_NEIGHBOR"
    return [x, *map(Shape, (scales, offsets, borders))], f'mode = "{mode}"', result


def reshape(random):
    def shape():
        sizes = [1] * random.integers(1, 5)
        for factor in (2, 2, 3, 5):
            sizes[random.integers(len(sizes))] *= factor
        return sizes

    x, sizes = sample("i32", *shape()), shape()
    sizes[random.integers(len(sizes))] = -1 if random.random() < 0.7 else None
    sizes = [60 // math.prod(filter(None, sizes)) if size is None else size for size in sizes]
    return [x, Shape(sizes)], "", x.reshape(sizes)


def select(random):
    sizes = random.integers(1, 4, 3)
    mask, x, y = (sample(type, *np.where(random.random(3) < 0.4, 1, sizes)) for type in ("i1", "f32", "f32"))
    return [mask, x, -y], "", np.where(mask, x, -y)


@pytest.mark.parametrize("seed", seeds(1, 30))
def test_random_shapes(seed):
    random = np.random.default_rng(seed)
    makers = {"transpose_conv2d": transposed_convolution, "resize": resize, "reshape": reshape, "select": select}
    cases = {f"{op} {n}": make(random) for op, make in makers.items() for n in range(2)}
    # Upstream's verifier refuses a transposed convolution if only one of its bias and its channels is dynamic.
    axes = [axis for group in ((0, 3), (1,), (2,)) if seed % 3 and random.random() < 0.6 for axis in group]
    program = build(cases, dynamic=axes)
    for name, case in cases.items():
        compare(program, name, case)


def test_dynamic_sizes_broadcast_or_raise():
    body = """%difference = tosa.sub %a, %b : (!a, !b) -> !r
      %r = tosa.maximum %b, %difference : (!b, !r) -> !r"""
    f = function(body, [ANY, ANY], [ANY])
    for first, second in [((3, 19), (3, 19)), ((1, 19), (3, 1)), ((3, 19), (1, 1)), ((1, 1), (0, 5)), ((0, 1), (1, 4))]:
        a, b = sample("f32", *first), sample("f32", *second, seed=1)
        same(f(a, b), np.maximum(b, a - b))
    for first, second in [((3, 4), (3, 5)), ((2, 4), (3, 4)), ((0, 4), (2, 4))]:
        with pytest.raises(ValueError, match=r"sizes do not fit 'tosa\.sub' at <source>:\d+"):
            f(sample("f32", *first), sample("f32", *second))


def test_sizes_that_do_not_fit_name_the_op():
    x, rows = sample("f32", 1, 3, 3, 2), sample("f32", 2, 3, 4)
    window = f"stride = {array(1, 1)}, pad = {array(0, 0, 0, 0)}"
    convolution = f"{window}, dilation = {array(1, 1)}, acc_type = f32"
    # Each op's own operands are wrong. Its result only gives the rank.
    cases = {
        "max_pool2d": ([x], f"{window}, kernel = {array(4, 1)}", x),
        "conv2d": ([x, x[..., :1], x[0, 0, :1, 0], NONE, NONE], convolution, x),
        "conv2d of a bias": ([x, x, x[0, 0, 0], NONE, NONE], convolution, x),
        "matmul": ([rows, rows, NONE, NONE], "", rows),
        "concat": ([rows, rows[:1]], "axis = 1 : i32", rows),
        "reshape": ([rows, Shape((5, -1))], "", rows[0]),
        "slice": ([rows, Shape((0, 2, 0)), Shape((1, 2, 1))], "", rows),
        "gather": ([rows, np.int32([[0]])], "", rows),
        "scatter": ([rows, np.int32([[0], [0]]), rows], "", rows),
        "table": ([np.int8([127]), np.int8([1, 2])], "", np.int8([0])),
    }
    program = build(cases, dynamic=range(4))
    for name, case in cases.items():
        with pytest.raises(ValueError, match=rf"sizes do not fit 'tosa\.{name.split()[0]}' at <source>:\d+"):
            compare(program, name, case)


def test_a_chain_asks_for_sizes_and_broadcasts_only_once():
    """Or each op would add work for every op before it."""
    steps = "\n".join(f"%h{n + 1} = tosa.add %h{n}, %{'yz'[n % 2]} : (!t, !t) -> !t" for n in range(20))
    program = jit.compile(f"!t = {ANY} func.func @f(%h0: !t, %y: !t, %z: !t) -> !t {{ {steps} return %h20 : !t }}")
    lowered = next(step.ir for step in program.steps if step.title == "TOSA to linalg")
    assert [lowered.count(name) for name in ("tensor.dim", "cf.assert", "tensor.extract")] == [6, 4, 5]
    x, y, z = sample("f32", 3, 1), sample("f32", 1, 5), sample("f32", 1, 1)
    same(program.f(x, y, z), x + 10 * (y + z))


def test_a_stated_size_is_not_assumed_before_it_is_checked():
    """Or the first op would read far past its operand."""
    body = """%s = tosa.abs %a : (!a) -> !s
      %r = tosa.reduce_sum %s {axis = 1 : i32} : (!s) -> !r
      %t = tosa.reverse %s {axis = 0 : i32} : (!s) -> !t"""
    f = function(body, [ANY], ["tensor<30000000x1xf32>", ANY, ANY])
    with pytest.raises(ValueError, match=r"sizes do not fit 'tosa\.reduce_sum'"):
        f(sample("f32", 2, 3))
