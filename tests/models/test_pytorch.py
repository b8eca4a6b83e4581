"""jit.load of a torch.nn.Module."""

import os
from collections import namedtuple

import numpy as np
import pytest
import torch
from kit import function, same
from mlir import jit
from torch import nn, randn
from torch.export import Dim
from torch_kit import Function, alike, check

Pair = namedtuple("Pair", "low high")
BATCH_AND_LENGTH = {0: Dim("batch"), 1: Dim("length", max=9)}


class Structured(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = nn.Sequential(nn.Linear(4, 300), nn.Linear(300, 4))
        self.register_buffer("offset", randn(4), persistent=False)
        self.register_buffer("mask", randn(300, 4) > 0, persistent=False)
        self.plain = randn(4)

    def forward(self, x, parts, scale=2, shift=None):
        y = self.inner(x) * scale + self.offset + self.plain + shift + parts["a"] - parts["b"][0]
        return {"y": y, "pair": Pair(y.amin(), y[0] * self.mask), "nothing": None, "count": 3}


def test_inputs_and_outputs_have_the_modules_own_structure():
    module, x, parts, shift = Structured(), randn(2, 4), {"a": randn(4), "b": [randn(4)]}, randn(4)
    model = check(module, {"shift": shift, "scale": 3, "parts": parts, "x": x})
    assert model.inputs == ("x", "parts", "scale", "shift")
    alike(model(x.numpy(), dict(reversed(parts.items())), shift=shift.requires_grad_()), module(x, parts, 3, shift))
    assert {"inner.0", "inner.1"} & {layer.name for layer in model.profile(x, parts, 3, shift).layers}
    with pytest.raises(ValueError, match="'scale' was fixed at 3"):
        model(x, parts, 2, shift)
    with pytest.raises(TypeError, match="not nested as the examples were"):
        model(x, {"a": x}, 3, shift)
    with pytest.raises(TypeError, match=r"input 'x': .*float64"):
        model(x.double(), parts, 3, shift)


def test_a_dynamic_batch_and_length():
    others = [(randn(*sizes, 8),) for sizes in ((5, 7), (1, 1), (1, 9), (3, 2))]
    model = check(nn.Linear(8, 20), (randn(2, 3, 8),), *others, dynamic_shapes=[BATCH_AND_LENGTH], threads=2)
    with pytest.raises(ValueError, match=r"<= 9; got \(2, 10, 8\)"):
        model(randn(2, 10, 8))


def test_dynamic_sizes_are_regrouped():
    def views(x):
        batch, length, _ = x.shape
        return (
            x.flatten(0, 1).unflatten(0, (length, batch)),
            x.view(batch, length, 2, -1),
            x.view(-1, 4),
            x.view(batch, 1, -1),
            batch,
        )

    check(views, (randn(2, 3, 8),), (randn(5, 4, 8),), dynamic_shapes=[({0: Dim.DYNAMIC, 1: Dim.DYNAMIC},)])


def test_one_tensor_as_two_examples():
    x = randn(3)
    check(lambda a, b: a - b, (x, x), (x, randn(3)))


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("keys", torch.zeros(1, 2, 5, 4), persistent=False)

    def forward(self, x, position, values):
        self.keys.index_copy_(2, position, x)
        values[:, :, position] = 2 * x
        return nn.functional.scaled_dot_product_attention(x, self.keys, values)


def test_writes_into_a_kv_cache():
    ours, theirs, values = Attention(), Attention(), torch.zeros(2, 1, 2, 5, 4)
    model = jit.load(ours, (randn(1, 2, 1, 4), torch.tensor([0]), values[0]))
    for position in torch.arange(3)[:, None]:
        x = randn(1, 2, 1, 4)
        alike(
            (model(x, position, values[0]), ours.keys, values[0]),
            (theirs(x, position, values[1]), theirs.keys, values[1]),
        )
    with pytest.raises(jit.ExecutionError, match="out of range"):
        model(x, torch.tensor([5]), values[0])


def test_the_weights_are_those_at_the_load_and_in_the_caches_key(tmp_path):
    module, x = nn.Linear(64, 64), randn(2, 64)
    before, model = module(x), check(module, (x,), cache=tmp_path)
    module.weight.data[3, 3] += 1
    alike(model(x), before)
    for _ in range(2):
        check(module, (x,), cache=tmp_path)
    assert len(os.listdir(tmp_path)) == 2


def test_an_exported_program_in_bfloat16():
    module, x = nn.Linear(64, 64).bfloat16(), randn(2, 64).bfloat16()
    alike(jit.load(torch.export.export(module, (x,)))(x), module(x), 2e-2)


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (nn.Sequential(nn.Dropout()), 'layer "0": .* draws random numbers.*eval'),
        (Function(lambda x: x if x.sum() > 0 else -x), "torch.export cannot trace it"),
        (Function(lambda x: torch.linalg.svd(x)[0]), "torch-mlir cannot lower this 'torch.aten.*svd"),
    ],
)
def test_refusals(module, message):
    with pytest.raises(jit.CompileError, match=message):
        jit.load(module, randn(3, 3))


def test_a_crash_of_the_importer(monkeypatch):
    monkeypatch.setattr("torch_mlir.extras.fx_importer.FxImporter", lambda **_: os.abort())
    with pytest.raises(jit.CompileError, match="the importer crashed"):
        jit.load(nn.ReLU(), randn(3))


def test_tensors_go_into_a_function_through_dlpack():
    halves = torch.tensor([[1.5, -2], [3, 4]], dtype=torch.bfloat16)
    negate = function("%r = arith.negf %a : !a", ["tensor<2x2xbf16>"], ["tensor<2x2xbf16>"])
    same(negate(halves.T), np.array([[-1.5, -3], [2, -4]], "bfloat16"))
    x = torch.ones(3)
    double = function("linalg.add ins(%a, %a : !a, !a) outs(%a : !a)", ["memref<?xf32>"])
    double(x)
    assert x.tolist() == [2, 2, 2]
    with pytest.raises(TypeError, match=r"argument 0: .*gradient"):
        double(torch.ones(3, requires_grad=True))
    with pytest.raises(TypeError, match="argument 0: "):
        double(torch.ones(3, device="meta"))
