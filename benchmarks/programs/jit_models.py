"""The pretrained models, each with one seeded input."""

from collections import OrderedDict
from typing import Any

import torch
import transformers
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn


class Residual(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        stride = after // before
        self.conv1, self.bn1 = nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after)
        self.conv2, self.bn2 = nn.Conv2d(after, after, 3, 1, 1, bias=False), nn.BatchNorm2d(after)
        shrink = [nn.Conv2d(before, after, 1, stride, bias=False), nn.BatchNorm2d(after)] if stride > 1 else []
        self.downsample = nn.Sequential(*shrink)

    def forward(self, x: Any) -> Any:
        y = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_()))
        y += self.downsample(x)
        return y.relu_()


class Encoder(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.model = transformers.AutoModel.from_pretrained(name)
        # torch-mlir finds only the buffers that are in the state dict.
        for key, buffer in list(self.model.embeddings.named_buffers()):
            self.model.embeddings.register_buffer(key, buffer.contiguous(), persistent=True)

    def forward(self, tokens: Any) -> Any:
        return self.model(tokens).last_hidden_state


def resnet() -> tuple[Any, Any]:
    """The layers are spelled out, because the timm package needs a torchvision built for this very PyTorch."""
    layers = OrderedDict(
        conv1=nn.Conv2d(3, 64, 7, 2, 3, bias=False), bn1=nn.BatchNorm2d(64), relu=nn.ReLU(inplace=True)
    )
    layers["maxpool"] = nn.MaxPool2d(3, 2, 1)
    for number, (before, after) in enumerate(((64, 64), (64, 128), (128, 256), (256, 512)), 1):
        layers[f"layer{number}"] = nn.Sequential(Residual(before, after), Residual(after, after))
    layers.update(pool=nn.AdaptiveAvgPool2d(1), flatten=nn.Flatten(), fc=nn.Linear(512, 1000))
    model = nn.Sequential(layers)
    model.load_state_dict(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
    torch.manual_seed(0)
    return model.eval(), torch.randn(1, 3, 224, 224)


def minilm() -> tuple[Any, Any]:
    model = Encoder("sentence-transformers/all-MiniLM-L6-v2")
    torch.manual_seed(0)
    return model.eval(), torch.randint(1000, 30000, (1, 128))


MODELS = {"resnet18": resnet, "minilm": minilm}
