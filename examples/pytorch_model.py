"""A PyTorch model through jit.load, and through torch.compile. It needs `pip install torch torch-mlir`."""

import torch
from mlir import jit
from torch import nn

torch.manual_seed(0)
module = nn.Sequential(
    nn.Conv2d(3, 32, 3, padding=1),
    nn.BatchNorm2d(32),
    nn.GELU(),
    nn.MaxPool2d(2),
    nn.Flatten(),
    nn.Linear(32 * 16 * 16, 10),
    nn.Softmax(1),
).eval()
images = torch.randn(4, 3, 32, 32)

# The example has a batch of two, and dynamic_shapes lets it vary.
model = jit.load(module, (images[:2],), dynamic_shapes=[{0: torch.export.Dim("batch")}])
scores = model(images)
print("classes:", scores.argmax(1).tolist())
print(model.profile(images))

with torch.no_grad():
    torch.testing.assert_close(scores, module(images))
    torch.testing.assert_close(torch.compile(module, backend="mlir")(images), scores)
