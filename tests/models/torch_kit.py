"""Load a module, and compare it with PyTorch."""

import torch
from mlir import jit
from torch.utils._pytree import tree_flatten


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *args):
        return self.function(*args)


def alike(actual, expected, tolerance=1e-4):
    """In structure, and each float within a share of its tensor's largest."""
    (ours, structure), (theirs, wanted) = tree_flatten(actual), tree_flatten(expected)
    assert structure == wanted
    for number, (x, y) in enumerate(zip(ours, theirs, strict=True)):
        if torch.is_tensor(y) and y.is_floating_point() and y.numel():
            most = tolerance * y.detach().nan_to_num(0, 0, 0).abs().max().item()
            message = f"output {number}: {{}}".format
            torch.testing.assert_close(x, y, rtol=tolerance, atol=most, equal_nan=True, msg=message)
        elif torch.is_tensor(y):
            torch.testing.assert_close(x, y, msg=f"output {number}: {{}}".format)
        else:
            assert x == y


def check(module, examples, *others, tolerance=1e-4, **options):
    module = module.eval() if isinstance(module, torch.nn.Module) else Function(module)
    model = jit.load(module, examples, **options)
    for inputs in (examples, *others):
        args, kwargs = ((), inputs) if isinstance(inputs, dict) else (inputs, {})
        with torch.no_grad():
            alike(model(*args, **kwargs), module(*args, **kwargs), tolerance)
    return model
