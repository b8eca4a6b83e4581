"""Large constants stay out of MLIR and LLVM, and a program holds each once."""

import gc
import io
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
