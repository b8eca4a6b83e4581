"""torch.compile(module, backend="mlir")"""

import pytest
import torch
from mlir import jit
from torch import nn, randn
from torch_kit import alike

pytestmark = pytest.mark.filterwarnings("error:mlir.jit")


@pytest.fixture(autouse=True)
def calls(monkeypatch):
    """Of compiled functions."""
    torch.compiler.reset()
    seen, call = [], jit.Function.__call__
    monkeypatch.setattr(jit.Function, "__call__", lambda self, *values: seen.append(self) or call(self, *values))
    return seen


@torch.no_grad()
def test_sizes_and_weights_may_change(calls):
    module = nn.Sequential(nn.Linear(8, 20), nn.LayerNorm(20), nn.GELU())
    fast = torch.compile(module, backend="mlir", options={"threads": 2})
    for sizes in (2, 3), (4, 5), (7, 2):
        module[0].weight.data += randn(20, 8)
        x = randn(*sizes, 8)
        alike(fast(x), module(x))
    assert (len(calls), len(set(calls))) == (3, 2)


def test_a_graph_break_a_write_and_a_constant(calls):
    def step(x, cache):
        cache[1] = x.cumsum(0) * torch.tensor([1, 2, 3])
        return (cache.T, x + 1) if x.sum() > 0 else None

    x, caches = torch.rand(3), torch.zeros(2, 2, 3)
    alike(torch.compile(step, backend="mlir")(x, caches[0]), step(x, caches[1]))
    alike(*caches)
    assert len(calls) == 2


def test_gradients_are_left_to_pytorch(calls):
    module, x = nn.Linear(3, 2), randn(4, 3)
    fast = torch.compile(lambda x: module(x).sum(), backend="mlir")
    with pytest.warns(UserWarning, match="needs gradients.*no_grad") as caught:
        for _ in range(2):
            fast(x).backward()
    alike(module.bias.grad, torch.full([2], 8.0))
    assert (len([each for each in caught if "mlir.jit" in str(each.message)]), calls) == (1, [])


def test_an_op_that_it_cannot_take_is_left_to_pytorch():
    x, fast = randn(3, 3), torch.compile(lambda x: torch.linalg.svd(x + 1)[1], backend="mlir")
    with pytest.warns(UserWarning, match="leaves a graph to PyTorch: .*svd"):
        fast(x)
    alike(fast(x), torch.linalg.svdvals(x + 1))
