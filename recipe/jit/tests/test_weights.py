"""Large constants stay out of MLIR and LLVM, and a program holds each once."""

import gc
import io
import subprocess
import sys
import weakref

import numpy as np
import pytest
from kit import DTYPES, function, same, sample, slow, type_of
from mlir import ir, jit

LAYER = """func.func @f(%x: tensor<3x70xf32>) -> (tensor<3x50xf32>, tensor<2000xf32>) {
  %w = arith.constant dense_resource<w> : tensor<70x50xf32>
  %b = arith.constant dense_resource<"a b"> : tensor<3x50xf32>
  %v = arith.constant dense_resource<v> : tensor<2000xf32>
  %y = linalg.matmul ins(%x, %w : tensor<3x70xf32>, tensor<70x50xf32>) outs(%b : tensor<3x50xf32>) -> tensor<3x50xf32>
  return %y, %v : tensor<3x50xf32>, tensor<2000xf32>
}"""


def arrays():
    return {"w": sample("f32", 70, 50), "a b": sample("f32", 3, 50), "v": sample("f32", 2000)}


def held(program):
    return program._image.store.memory.nbytes


@pytest.mark.parametrize("threads", [1, slow(2)])
def test_a_program_neither_follows_nor_keeps_its_arrays(threads):
    weights, original, x = arrays(), arrays(), sample("f32", 3, 70)
    program = jit.compile(LAYER, weights=weights, threads=threads)
    references = [weakref.ref(array) for array in weights.values()]
    for name in original:
        weights.pop(name).fill(0)
    gc.collect()
    assert [reference() for reference in references] == [None] * 3
    y, v = program.f(x)
    same(y, x @ original["w"] + original["a b"])
    same(v, original["v"], 0)


@pytest.mark.parametrize("form", ["given", "dense", "resource", slow("bytecode")])
def test_every_element_type(form):
    values = [sample(element, 3, 1500) for element in DTYPES]
    types = [*map(type_of, values)]

    def literal(n, x):
        data = np.packbits(x, bitorder="little") if x.dtype == bool else x
        return f'dense<"0x{data.tobytes().hex()}">' if form == "dense" else f"dense_resource<c{n}>"

    lines = (f"%c{n} = arith.constant {literal(n, x)} : {types[n]}\n" for n, x in enumerate(values))
    names = ", ".join(f"%c{n}" for n in range(len(values)))
    source = f"func.func @f() -> ({', '.join(types)}) {{ {''.join(lines)} return {names} : {', '.join(types)} }}"
    if form in ("resource", "bytecode"):
        blobs = ", ".join(f'c{n}: "0x10000000{x.tobytes().hex()}"' for n, x in enumerate(values))
        source += f"{{-# dialect_resources: {{ builtin: {{ {blobs} }} }} #-}}"
    if form == "bytecode":
        ir.Module.parse(source, ir.Context()).operation.write_bytecode(stream := io.BytesIO())
        source = stream.getvalue()
    program = jit.compile(source, weights={f"c{n}": x for n, x in enumerate(values) if form == "given"})
    for actual, expected in zip(program.f(), values, strict=True):
        same(actual, expected, 0)
    assert held(program) >= sum(x.nbytes for x in values)
    assert len(program._image.plan.bytecode) < 4000


def test_arrays_in_any_layout():
    weights, x = arrays(), sample("f32", 3, 70)
    odd = np.frombuffer(b"\0" + weights["v"].tobytes(), np.float32, offset=1)
    given = {"w": np.asfortranarray(weights["w"]), "a b": weights["a b"].astype(">f4"), "v": odd}
    y, v = jit.compile(LAYER, weights=given).f(x)
    same(y, x @ weights["w"] + weights["a b"])
    same(v, weights["v"], 0)


def test_unsigned_tosa_weights():
    x, w = sample("ui8", 5000), sample("ui8", 5000, seed=1)
    body = """%w = "tosa.const"() {values = dense_resource<w> : !a} : () -> !a
      %r = tosa.maximum %a, %w : (!a, !a) -> !a"""
    same(function(body, [type_of(x)], ["!a"], weights={"w": w})(x), np.maximum(x, w))


def test_a_constant_global_is_a_weight():
    v = sample("f32", 2000)
    top = f'memref.global "private" constant @v : memref<2000xf32> = dense<"0x{v.tobytes().hex()}">'
    f = function(
        "%m = memref.get_global @v : memref<2000xf32> %r = memref.load %m[%a] : memref<2000xf32>",
        ["index"],
        ["f32"],
        top,
    )
    assert f(1999) == v[1999]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.zeros((70, 49), np.float32), r"2:8: the weight 'w' is a tensor<70x50xf32>, .* float32 of shape \(70, 49\)"),
        (np.zeros((70, 50), np.int32), "its array is int32"),
        ([1.0], "must be a NumPy array, not list"),
    ],
)
def test_a_wrong_array_is_named(value, message):
    with pytest.raises(jit.CompileError, match=message):
        jit.compile(LAYER, weights=arrays() | {"w": value})


@pytest.mark.parametrize("name", ["w", "jit_weight0"])
def test_a_missing_array_is_refused(name):
    weights = arrays()
    del weights["w"]
    with pytest.raises(jit.CompileError, match="lacks the data"):
        jit.compile(LAYER.replace("<w>", f"<{name}>"), weights=weights)


def test_the_steps_are_printed_only_when_asked_for(monkeypatch):
    from mlir.jit.core import steps

    made = []
    monkeypatch.setattr(steps, "Step", lambda *fields: made.append(jit.Step(*fields)) or made[-1])
    program = jit.compile(LAYER, weights=arrays())
    assert {step.ir for step in made} == {""}
    titles = [step.title for step in made]
    assert [step.title for step in program.steps] == titles
    assert all("func" in step.ir for step in program.steps)


def language_model(words, batch):
    """As PyTorch's importer writes them: looked up, and also transposed and broadcast for the last layer."""
    size = "(%n)" if batch == "?" else "()"
    return f"""!ids = tensor<{batch}x5xi64>  !x = tensor<{batch}x5x64xf32>  !y = tensor<{batch}x5x{words}xf32>
    !table = tensor<{words}x64xf32>  !turned = tensor<64x{words}xf32>  !many = tensor<{batch}x64x{words}xf32>
    func.func @f(%ids: !ids) -> !y {{
      %table = arith.constant dense_resource<embeddings> : !table
      %head = arith.constant dense_resource<head> : !table
      %first = arith.constant 0 : index
      %zero = arith.constant 0.0 : f32
      %n = tensor.dim %ids, %first : !ids
      %e0 = tensor.empty{size} : !x
      %x = linalg.generic {{iterator_types = ["parallel", "parallel", "parallel"],
          indexing_maps = [affine_map<(b, t, c) -> (b, t)>, affine_map<(b, t, c) -> (b, t, c)>]}}
          ins(%ids : !ids) outs(%e0 : !x) {{
        ^bb0(%id: i64, %old: f32):
          %row = arith.index_cast %id : i64 to index
          %column = linalg.index 2 : index
          %value = tensor.extract %table[%row, %column] : !table
          linalg.yield %value : f32
      }} -> !x
      %e1 = tensor.empty() : !turned
      %turned = linalg.transpose ins(%head : !table) outs(%e1 : !turned) permutation = [1, 0]
      %e2 = tensor.empty{size} : !many
      %many = linalg.broadcast ins(%turned : !turned) outs(%e2 : !many) dimensions = [0]
      %e3 = tensor.empty{size} : !y
      %zeros = linalg.fill ins(%zero : f32) outs(%e3 : !y) -> !y
      %y = linalg.batch_matmul ins(%x, %many : !x, !many) outs(%zeros : !y) -> !y
      return %y : !y
    }}"""


@pytest.mark.parametrize("words", [4099, slow(4096)])
@pytest.mark.parametrize("batch", ["?", slow("3"), slow("1")])
def test_tied_embeddings_are_held_once(words, batch):
    source, count = language_model(words, batch), int(batch.replace("?", "2"))
    table, ids = sample("f32", words, 64), np.arange(count * 5).reshape(count, 5) * 1021 % words
    ids[0, 0] = words - 1
    program = jit.compile(source, weights={"embeddings": table, "head": table[:]})
    same(program.f(ids), table[ids] @ table.T)
    assert table.nbytes <= held(program) < 1.02 * table.nbytes
    with pytest.raises(jit.ExecutionError, match=r"tensor\.extract"):
        program.f(ids + 1)


MEASURED = """
import sys
import numpy as np
from mlir import jit

def megabytes(kind):
    return next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith(kind)) / 1024

jit.compile("func.func @f() { return }")
before, table = megabytes("VmRSS"), np.ones((int(sys.argv[2]), 64), np.float32)
program = jit.compile(sys.argv[1], weights={"embeddings": table, "head": table})
del table
assert (program.f(np.zeros((1, 5), np.int64)) == 64).all()
print(megabytes("VmHWM") - before, megabytes("VmRSS") - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("words", [(1 << 19) + 3, slow(1 << 19)])
def test_128_megabytes_are_resident_twice_and_then_once(words):
    command = [sys.executable, "-c", MEASURED, language_model(words, "1"), str(words)]
    peak, steady = map(float, subprocess.check_output(command).split())
    assert 128 < peak < 2.6 * 128
    assert steady < 1.6 * 128


def test_layers_and_functions_share_a_packed_weight():
    def layers(name, rows):
        x = f"tensor<{rows}x64xf32>"
        return f"""func.func @{name}(%x: {x}) -> {x} {{
          %w = arith.constant dense_resource<w> : !w
          %v = arith.constant dense_resource<v> : !w
          %0 = linalg.matmul ins(%x, %w : {x}, !w) outs(%x : {x}) -> {x}
          %1 = linalg.matmul ins(%0, %v : {x}, !w) outs(%x : {x}) -> {x}
          %2 = linalg.matmul ins(%1, %w : {x}, !w) outs(%x : {x}) -> {x}
          return %2 : {x} }}"""

    w, v, x = sample("f32", 64, 64), sample("f32", 64, 64, seed=1), sample("f32", 4, 64)
    program = jit.compile("!w = tensor<64x64xf32>" + layers("prompt", 4) + layers("step", 1), weights={"w": w, "v": v})
    expected = ((x @ w + x) @ v + x) @ w + x
    same(program.prompt(x), expected)
    same(program.step(x[:1]), expected[:1])
    assert held(program) == w.nbytes + v.nbytes
