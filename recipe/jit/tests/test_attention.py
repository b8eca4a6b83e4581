"""Attention whose scores are large runs in blocks of queries."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.special
from kit import same, sample, slow, type_of
from mlir import jit
from mlir.jit import targets

TOP = """#all = affine_map<(b, h, i, j) -> (b, h, i, j)>
#keys = affine_map<(b, h, i, j) -> (b, j)>
#heads = affine_map<(b, h, i, j) -> (h, i, j)>
#loops = {iterator_types = ["parallel", "parallel", "parallel", "parallel"],
  indexing_maps = [#all, #keys, #heads, #all]}"""
MASK = """linalg.generic #loops ins({}, %mask, %bias : !s, !mask, !bias) outs(%zeros : !s) {{
  ^bb0(%x: f32, %m: f32, %p: f32, %old: f32):
    %i = linalg.index 2 : index
    %j = linalg.index 3 : index
    %h = linalg.index 1 : index
    %reach = arith.addi %i, %h : index
    %seen = arith.cmpi ule, %j, %reach : index
    %scaled = arith.mulf %x, %m : f32
    %sum = arith.addf %scaled, %p : f32
    %hidden = arith.constant -1.0e9 : f32
    %y = arith.select %seen, %sum, %hidden : f32
    linalg.yield %y : f32
  }} -> !s"""
SOFTMAX = "linalg.softmax dimension({}) ins(%masked : !s) outs(%zeros : !s) -> !s"


@pytest.fixture(autouse=True)
def small_cache(monkeypatch):
    """So that small scores count as large."""
    family = replace(targets.host_family(), cache=1 << 14)
    monkeypatch.setattr(targets, "host_family", lambda: family)


def attention(batch, heads, rows, columns, axis=3, extra="", result="%out : !q", dynamic=False, **options):
    """With the heads folded into the batch for the products, as PyTorch's importer writes them."""
    n = batch * heads
    q, k, v = (sample("f32", n, *shape) for shape in ((rows, 8), (8, columns), (columns, 8)))
    mask, bias = sample("f32", batch, columns), sample("f32", heads, rows, columns)
    types = {"q": q, "k": k, "v": v, "mask": mask, "bias": bias}
    source = f"""{TOP}
    {" ".join(f"!{name} = {type_of(x, [0] * (dynamic and name == 'k'))}" for name, x in types.items())}
    !flat = tensor<{n}x{rows}x{columns}xf32>  !s = tensor<{batch}x{heads}x{rows}x{columns}xf32>
    func.func @f({", ".join(f"%{name}: !{name}" for name in types)}) -> ({result.partition(":")[2]}) {{
      %nought = arith.constant dense<0.0> : !flat
      %zeros = arith.constant dense<0.0> : !s
      %product = linalg.batch_matmul ins(%q, %k : !q, !k) outs(%nought : !flat) -> !flat
      {extra or "%sum = tensor.cast %product : !flat to !flat"}
      %scores = tensor.expand_shape %sum [[0, 1], [2], [3]] output_shape {[batch, heads, rows, columns]} : !flat into !s
      %masked = {MASK.format("%scores").replace("%sum", "%total")}
      %weights = {SOFTMAX.format(axis)}
      %folded = tensor.collapse_shape %weights [[0, 1], [2], [3]] : !s into !flat
      %out = linalg.batch_matmul ins(%folded, %v : !flat, !v) outs(%q : !q) -> !q
      return {result}
    }}"""
    program = jit.compile(source, **options)
    scores = (q @ k * (2 if extra else 1)).reshape(batch, heads, rows, columns) * mask[:, None, None] + bias
    seen = np.arange(columns) <= np.arange(rows)[:, None] + np.arange(heads)[:, None, None]
    weights = scipy.special.softmax(np.where(seen, scores, np.float32(-1e9)), axis)
    for _ in range(2):
        results = program.f(*types.values())
        same(results[0] if isinstance(results, tuple) else results, weights.reshape(n, rows, columns) @ v + q)
    return program, results, weights


def buffers(program):
    return next(step.ir for step in program.steps if step.title == "Free buffers after their last use")


def test_the_scores_are_not_stored():
    text = buffers(attention(2, 3, 101, 90)[0])
    allocations = [line for line in text.splitlines() if "memref.alloc" in line]
    assert allocations
    assert not [line for line in allocations if "101x9" in line]


@pytest.mark.parametrize(
    "shape, threads",
    [((1, 3, 101, 90), 2), slow((1, 1, 211, 130), 3), slow((4, 5, 24, 400), 2), slow((1, 1, 49, 400), 8)],
)
def test_heads_that_do_not_divide_among_the_threads(shape, threads):
    assert "scf.forall" in buffers(attention(*shape, threads=threads)[0])


@pytest.mark.slow
def test_scores_that_are_the_sum_of_two_products():
    extra = """%other = linalg.batch_matmul ins(%q, %k : !q, !k) outs(%product : !flat) -> !flat
      %twice = arith.addf %product, %product : !flat
      %sum = arith.maximumf %twice, %other : !flat"""
    attention(1, 2, 101, 90, extra=extra)
    extra = """%minus = arith.negf %q : !q
      %other = linalg.batch_matmul ins(%minus, %k : !q, !k) outs(%nought : !flat) -> !flat
      %sum = arith.subf %product, %other : !flat"""
    assert "scf.forall" in buffers(attention(1, 2, 101, 90, extra=extra)[0])


@pytest.mark.parametrize("options", [{"axis": 2}, slow({"axis": 1}), slow({"dynamic": True})], ids=str)
def test_rows_that_depend_on_each_other_and_dynamic_sizes(options):
    attention(1, 2, 101, 90, **options)


@pytest.mark.slow
def test_weights_that_are_returned_too():
    _, (_, actual), expected = attention(1, 2, 101, 90, result="%out, %weights : !q, !s")
    same(actual, expected)
