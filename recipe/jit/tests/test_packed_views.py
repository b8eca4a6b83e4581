"""Packing reads a constant through its transposes, broadcasts and reshapes, and a lookup may read what was packed."""

import itertools

import numpy as np
import pytest
from kit import function, same, sample, slow, type_of
from mlir import jit
from mlir.jit.schedule import views

SIZES = {"b": 3, "k": 5, "n": 19}
# The constant's axes, in its own order. It is broadcast along those that it lacks, and 1 is an axis of one element.
STORED = [axes for count in (1, 2, 3) for axes in map("".join, itertools.permutations("bkn", count))] + ["n1k", "1kn"]


@pytest.mark.parametrize("axes", [axes if axes in ("n1k", "bn") else slow(axes) for axes in STORED])
@pytest.mark.parametrize(("element", "threads"), [("f32", 1), slow("f16", 2), slow("bf16", 1)])
def test_a_matmul_of_any_view(axes, element, threads, monkeypatch):
    monkeypatch.setattr(views, "_MANY_HALVES", 0)
    w, x = sample(element, *(SIZES.get(axis, 1) for axis in axes)), sample("f32", 3, 4, 5)
    wide, named = w.astype(np.float32), axes.replace("1", "")
    widen = "%wide = arith.extf %w : !w to !wide" if element != "f32" else "%wide = tensor.cast %w : !w to !wide"
    body = f"""%w = arith.constant dense_resource<w> : !w
      {widen}
      %empty = tensor.empty() : !view
      %view = linalg.generic {{iterator_types = ["parallel", "parallel", "parallel"], indexing_maps = [
          affine_map<(b, k, n) -> ({", ".join(axes.replace("1", "0"))})>, affine_map<(b, k, n) -> (b, k, n)>]}}
          ins(%wide : !wide) outs(%empty : !view) {{
        ^bb0(%new: f32, %old: f32):
          linalg.yield %new : f32
      }} -> !view
      %zeros = arith.constant dense<0.0> : !r
      %r = linalg.batch_matmul ins(%a, %view : !a, !view) outs(%zeros : !r) -> !r"""
    top = f"!w = {type_of(w)} !wide = {type_of(wide)} !view = tensor<3x5x19xf32>"
    f = function(body, [type_of(x)], ["tensor<3x4x19xf32>"], top, weights={"w": w}, threads=threads)
    view = np.einsum(f"{named},bkn->bkn", wide.squeeze(), np.ones((3, 5, 19), np.float32))
    same(f(x), x @ view)


@pytest.mark.parametrize("rows", ["?", slow("7")])
def test_many_halves_stay_narrow_and_give_the_same_bits(rows, monkeypatch):
    w, x = sample("bf16", 64, 40), sample("bf16", 7, 64)
    body = """%w = arith.constant dense_resource<w> : tensor<64x40xbf16>
      %r = linalg.matmul ins(%a, %w : !a, tensor<64x40xbf16>) outs(%b : !b) -> !b"""
    types, results, sizes = [f"tensor<{rows}x64xbf16>", f"tensor<{rows}x40xf32>"], [], []
    for many in (w.size + 1, w.size):
        monkeypatch.setattr(views, "_MANY_HALVES", many)
        f = function(body, types, ["!b"], weights={"w": w})
        results.append(f(x, np.zeros((7, 40), np.float32)))
        sizes.append(f._profiler._store.memory.nbytes)
    same(results[0], x.astype(np.float32) @ w.astype(np.float32))
    same(*results, 0)
    assert sizes[0] == 2 * sizes[1]


def test_tied_embeddings_in_tosa():
    table, ids = sample("f32", 4100, 64), np.int32([[4099, 0, 17]])
    body = """%table = "tosa.const"() {values = dense_resource<table> : !t} : () -> !t
      %shape = tosa.const_shape {values = dense<[1, 4100, 64]> : tensor<3xindex>} : () -> !tosa.shape<3>
      %rows = tosa.reshape %table, %shape : (!t, !tosa.shape<3>) -> !rows
      %x = tosa.gather %rows, %a : (!rows, !a) -> !x
      %columns = tosa.transpose %rows {perms = array<i32: 0, 2, 1>} : (!rows) -> !columns
      %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
      %r = tosa.matmul %x, %columns, %zero, %zero : (!x, !columns, tensor<1xf32>, tensor<1xf32>) -> !r"""
    top = """!t = tensor<4100x64xf32>  !rows = tensor<1x4100x64xf32>
      !columns = tensor<1x64x4100xf32>  !x = tensor<1x3x64xf32>"""
    f = function(body, [type_of(ids)], ["tensor<1x3x4100xf32>"], top, weights={"table": table})
    same(f(ids), table[ids] @ table.T)
    assert f._profiler._store.memory.nbytes < 1.02 * table.nbytes


def test_a_quantized_table_stays_narrow():
    table, scales = sample("i8", 4096, 64), sample("f32", 4096)
    body = """%table = arith.constant dense_resource<table> : tensor<4096x64xi8>
      %scales = arith.constant dense_resource<scales> : tensor<4096xf32>
      %floats = arith.sitofp %table : tensor<4096x64xi8> to !wide
      %empty = tensor.empty() : !wide
      %scaled = linalg.generic {iterator_types = ["parallel", "parallel"],
          indexing_maps = [#all, affine_map<(i, j) -> (i)>, #all]}
          ins(%floats, %scales : !wide, tensor<4096xf32>) outs(%empty : !wide) {
        ^bb0(%x: f32, %scale: f32, %old: f32):
          %y = arith.mulf %x, %scale : f32
          linalg.yield %y : f32
      } -> !wide
      %r = tensor.extract %scaled[%a, %b] : !wide"""
    top = "!wide = tensor<4096x64xf32> #all = affine_map<(i, j) -> (i, j)>"
    f = function(body, ["index", "index"], ["f32"], top, weights={"table": table, "scales": scales})
    assert [f(4095, 3), f(2, 63)] == [table[4095, 3] * scales[4095], table[2, 63] * scales[2]]
    assert f._profiler._store.memory.nbytes == table.nbytes + scales.nbytes
    with pytest.raises(jit.ExecutionError, match="out of"):
        f(4096, 0)
