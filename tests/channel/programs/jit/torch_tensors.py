"""PyTorch's tensors go in through DLPack."""

import numpy as np
import pytest
import torch
from kit import function, same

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
