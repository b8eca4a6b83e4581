"""The PyTorch models, each with seeded inputs. All but the LSTM are pretrained."""

import sys
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn

# transformers imports any torchvision that it finds, and fails if that was built for another PyTorch.
sys.modules["torchvision"] = None  # type: ignore[assignment]
import transformers  # noqa: E402


@dataclass
class Case:
    module: Any
    inputs: dict[str, Any]
    """Those that are timed, in the order of a call."""
    traced: tuple[Any, ...] = ()
    """The examples to trace with, if they are others."""
    dynamic_shapes: Any = None

    @property
    def examples(self) -> tuple[Any, ...]:
        return self.traced or tuple(self.inputs.values())


def _convolution(before: int, after: int, size: int, stride: int = 1, groups: int = 1) -> tuple[Any, Any]:
    return nn.Conv2d(before, after, size, stride, size // 2, groups=groups, bias=False), nn.BatchNorm2d(after)


class Residual(nn.Module):
    def __init__(self, before: int, after: int, stride: int, bottleneck: bool) -> None:
        super().__init__()
        self.bottleneck, inner = bottleneck, after // 4
        if bottleneck:
            self.conv1, self.bn1 = _convolution(before, inner, 1)
            self.conv2, self.bn2 = _convolution(inner, inner, 3, stride)
            self.conv3, self.bn3 = _convolution(inner, after, 1)
        else:
            self.conv1, self.bn1 = _convolution(before, after, 3, stride)
            self.conv2, self.bn2 = _convolution(after, after, 3)
        self.downsample = nn.Sequential(*(_convolution(before, after, 1, stride) if before != after else ()))

    def forward(self, x: Any) -> Any:
        y = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_()))
        if self.bottleneck:
            y = self.bn3(self.conv3(y.relu_()))
        y += self.downsample(x)
        return y.relu_()


class InvertedResidual(nn.Sequential):
    def __init__(self, before: int, after: int, stride: int, expansion: int) -> None:
        layers: dict[str, Any] = OrderedDict()
        inner = before * expansion
        if expansion > 1:
            layers["conv_pw"], layers["bn1"], layers["act1"] = *_convolution(before, inner, 1), nn.ReLU6()
            layers["conv_dw"], layers["bn2"], layers["act2"] = *_convolution(inner, inner, 3, stride, inner), nn.ReLU6()
            layers["conv_pwl"], layers["bn3"] = _convolution(inner, after, 1)
        else:
            layers["conv_dw"], layers["bn1"], layers["act1"] = *_convolution(inner, inner, 3, stride, inner), nn.ReLU6()
            layers["conv_pw"], layers["bn2"] = _convolution(inner, after, 1)
        super().__init__(layers)
        self.skip = before == after

    def forward(self, x: Any) -> Any:
        y = super().forward(x)
        return x + y if self.skip else y


class Encoder(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        # torch-mlir's own export finds only the buffers that are in the state dict.
        for layer in model.modules():
            for key, buffer in list(layer.named_buffers(recurse=False)):
                layer.register_buffer(key, buffer.contiguous(), persistent=True)

    def forward(self, input: Any, mask: Any = None) -> Any:
        return self.model(input, attention_mask=mask).last_hidden_state


class Prompt(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")

    def forward(self, input: Any, *past: Any) -> Any:
        """With each layer's keys and values so far, also gives them with this step's."""
        if not past:
            return self.model(input, use_cache=False).logits
        cache = transformers.DynamicCache(list(zip(past[::2], past[1::2], strict=True)))
        logits = self.model(input, past_key_values=cache, use_cache=True).logits
        return logits, *(tensor for layer in cache.layers for tensor in (layer.keys, layer.values))


class Recurrent(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(64, 256, 2, batch_first=True)

    def forward(self, input: Any) -> Any:
        return self.lstm(input)[0]


def _classifier(layers: dict[str, Any], name: str) -> Case:
    """The layers are spelled out, because the timm package needs a torchvision built for this very PyTorch."""
    model = nn.Sequential(layers)
    model.load_state_dict(load_file(hf_hub_download(name, "model.safetensors")))
    return Case(model, {"input": torch.randn(1, 3, 224, 224)})


def _resnet(name: str, depths: tuple[int, ...], bottleneck: bool) -> Case:
    layers: dict[str, Any] = OrderedDict()
    layers["conv1"], layers["bn1"] = _convolution(3, 64, 7, 2)
    layers.update(relu=nn.ReLU(inplace=True), maxpool=nn.MaxPool2d(3, 2, 1))
    before = 64
    for stage, depth in enumerate(depths):
        after = (256 if bottleneck else 64) << stage
        rest = (Residual(after, after, 1, bottleneck) for _ in range(depth - 1))
        layers[f"layer{stage + 1}"] = nn.Sequential(Residual(before, after, 2 if stage else 1, bottleneck), *rest)
        before = after
    layers.update(pool=nn.AdaptiveAvgPool2d(1), flatten=nn.Flatten(), fc=nn.Linear(before, 1000))
    return _classifier(layers, name)


def _mobilenet_v2() -> Case:
    layers: dict[str, Any] = OrderedDict()
    layers["conv_stem"], layers["bn1"], layers["act1"] = *_convolution(3, 32, 3, 2), nn.ReLU6()
    layers["blocks"], before = nn.Sequential(), 32
    for after, depth, stride in (16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1):
        rest = (InvertedResidual(after, after, 1, 6) for _ in range(depth - 1))
        layers["blocks"].append(nn.Sequential(InvertedResidual(before, after, stride, 6 if after > 16 else 1), *rest))
        before = after
    layers["conv_head"], layers["bn2"], layers["act2"] = *_convolution(before, 1280, 1), nn.ReLU6()
    layers.update(pool=nn.AdaptiveAvgPool2d(1), flatten=nn.Flatten(), classifier=nn.Linear(1280, 1000))
    return _classifier(layers, "timm/mobilenetv2_100.ra_in1k")


def _tokens(*shape: int) -> Any:
    return torch.randint(1000, 30000, shape)


def _minilm() -> Case:
    model = transformers.AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    return Case(Encoder(model), {"input": _tokens(1, 128)})


def _distilbert() -> Case:
    model = transformers.AutoModel.from_pretrained("distilbert/distilbert-base-uncased")
    sizes = {0: torch.export.Dim("batch"), 1: torch.export.Dim("length", max=512)}
    inputs = {"input": _tokens(1, 128), "mask": torch.ones(1, 128, dtype=torch.int64)}
    return Case(Encoder(model), inputs, (_tokens(2, 16), torch.ones(2, 16, dtype=torch.int64)), (sizes, sizes))


def _step() -> Case:
    module, tokens = Prompt().eval(), _tokens(1, 128)
    inputs = {"input": tokens[:, -1:].clone()}
    with torch.no_grad():
        for number, layer in enumerate(module.model(tokens[:, :-1], use_cache=True).past_key_values.layers):
            inputs |= {f"keys{number}": layer.keys.contiguous(), f"values{number}": layer.values.contiguous()}
    return Case(module, inputs)


def _whisper() -> Case:
    encoder = transformers.WhisperModel.from_pretrained("openai/whisper-tiny").encoder
    return Case(Encoder(encoder), {"input": torch.randn(1, 80, 3000)})


_MAKERS: dict[str, Callable[[], Case]] = {
    "resnet18": partial(_resnet, "timm/resnet18.a1_in1k", (2, 2, 2, 2), False),
    "resnet50": partial(_resnet, "timm/resnet50.a1_in1k", (3, 4, 6, 3), True),
    "mobilenet_v2": _mobilenet_v2,
    "minilm": _minilm,
    "distilbert": _distilbert,
    "distilgpt2": lambda: Case(Prompt(), {"input": _tokens(1, 64)}),
    "distilgpt2_step": _step,
    "whisper": _whisper,
    "lstm": lambda: Case(Recurrent(), {"input": torch.randn(1, 50, 64)}),
}


def make(name: str) -> Case:
    torch.manual_seed(0)
    case = _MAKERS[name]()
    case.module.eval()
    return case
