"""jit.compile of other projects' modules and dialects."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from jax import lax
from kit import same, sample
from mlir import jit
from torch_kit import Function
from torch_mlir import fx

X, W = sample("f32", 4, 8), sample("f32", 8, 300)
FUNCTIONS = {
    "layers": lambda x: [jax.nn.softmax(jax.nn.gelu(x @ x.T, approximate=False)), jnp.cumsum(x, 1), x.argmax(1)],
    "orders": lambda x: [jnp.sort(x, 0), jnp.argsort(jnp.round(x), 1), *lax.top_k(x, 3)],
    "writes": lambda x: [x.at[jnp.array([0, 2, 2, 9])].add(1), x.at[1:3, jnp.array([5, -1])].set(x[:2, :2])],
    "control": lambda x: [
        lax.scan(lambda state, row: (jnp.tanh(state + row), state), x[0], x)[1],
        *(lax.switch(x[0].argmax() * 0 + n, [jnp.sin, jnp.cos, jnp.exp], x) for n in (0, 1, 7)),
    ],
    "unsigned": lambda x: [(jnp.abs(x) * 70).astype(jnp.uint8) // 3, x],
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_jax(name):
    function = jax.jit(FUNCTIONS[name])
    lowered = function.lower(X)
    source = lowered.compiler_ir() if name == "layers" else lowered.as_text()
    for actual, expected in zip(jit.compile(source).main(X), function(X), strict=True):
        same(actual, np.asarray(expected))


@pytest.mark.parametrize("form", ["raw", "torch", "linalg-on-tensors", "stablehlo"])
def test_torch_mlir(form):
    function = Function(lambda x: (x @ torch.from_numpy(W)).relu().cumsum(1))
    module = fx.export_and_import(function, torch.from_numpy(X), output_type=form)
    source = module if form in ("raw", "linalg-on-tensors") else str(module)
    same(jit.compile(source).main(X), np.maximum(X @ W, 0).cumsum(1))


def test_an_error_names_the_line():
    text = """func.func @f(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
      %y = stablehlo.cholesky %x : tensor<2x2xf32>
      return %y : tensor<2x2xf32>
    }"""
    with pytest.raises(jit.CompileError, match=r"<source>:2:\d+: .*'stablehlo.cholesky'"):
        jit.compile(text)
