"""A PyTorch model, exported by torch-mlir and run by mlir.jit. It needs `pip install torch torch-mlir`."""

import torch
from mlir import jit
from torch import nn
from torch_mlir import fx

torch.manual_seed(0)
model = nn.Sequential(
    nn.Conv2d(3, 32, 3, padding=1),
    nn.BatchNorm2d(32),
    nn.GELU(),
    nn.MaxPool2d(2),
    nn.Flatten(),
    nn.Linear(32 * 16 * 16, 10),
    nn.Softmax(1),
).eval()
images = torch.randn(4, 3, 32, 32)

with torch.no_grad():
    expected = model(images)
    module = fx.export_and_import(model, images, output_type="linalg-on-tensors", func_name="predict")

# torch-mlir has an MLIR of its own, so the module crosses as text.
predict = jit.compile(str(module)).predict
scores = torch.from_numpy(predict(images))

torch.testing.assert_close(scores, expected)
print("classes:", scores.argmax(1).tolist())
