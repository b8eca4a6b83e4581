"""Published models run unedited, and match their own framework."""

import runpy
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
import transformers
from huggingface_hub import hf_hub_download
from kit import same
from mlir import jit
from torch.export import Dim
from torch_kit import check

EXAMPLES = Path(__file__).parents[2] / "examples"
TEXTS = ["A compiler turns a model into machine code.", "It rains.", "So what?"]


@pytest.mark.parametrize("name", ["generate_text", "pytorch_model"])
@pytest.mark.filterwarnings("error:mlir.jit")
def test_example(name, monkeypatch, capsys):
    """Each compares its own result with PyTorch's."""
    monkeypatch.setattr(sys, "argv", [name])
    runpy.run_path(str(EXAMPLES / f"{name}.py"))
    assert capsys.readouterr().out


def test_smollm2():
    name = "HuggingFaceTB/SmolLM2-135M"
    tokens = transformers.AutoTokenizer.from_pretrained(name)(TEXTS[0], return_tensors="pt").input_ids
    check(transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32), (tokens,))


def test_distilbert():
    name = "distilbert/distilbert-base-uncased"
    tokenizer, sizes = transformers.AutoTokenizer.from_pretrained(name), {0: Dim("batch"), 1: Dim("length", max=512)}
    options = {"padding": True, "return_tensors": "pt", "return_token_type_ids": False}
    batches = [dict(tokenizer(texts, **options)) for texts in (TEXTS[1:], TEXTS, TEXTS[:1])]
    check(transformers.AutoModel.from_pretrained(name), *batches, dynamic_shapes=[sizes, sizes])


@pytest.mark.parametrize("name", ["google/vit-base-patch16-224", "microsoft/resnet-50"])
def test_a_classifier(name):
    check(transformers.AutoModelForImageClassification.from_pretrained(name), (torch.randn(1, 3, 224, 224),))


def test_whispers_encoder():
    encoder = transformers.WhisperModel.from_pretrained("openai/whisper-tiny").encoder
    check(encoder, (torch.randn(1, 80, 3000),), tolerance=1e-3)


def test_mobilenet_v2_with_random_weights():
    module = transformers.MobileNetV2ForImageClassification(transformers.MobileNetV2Config(num_labels=1000))
    # Without statistics that fit the weights, the image would fade before the last layer.
    for layer in module.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    with torch.no_grad():
        module.train()(torch.randn(2, 3, 224, 224))
    check(module, (torch.randn(1, 3, 224, 224),), tolerance=1e-3)


def test_an_lstm_with_random_weights():
    check(torch.nn.LSTM(64, 256, 2, batch_first=True), (torch.randn(1, 50, 64),))


# In the quantized model, one value that rounds the other way changes all that follow it.
@pytest.mark.parametrize(("file", "tolerance"), [("model.onnx", 1e-5), ("model_quantized.onnx", 3e-2)])
def test_minilm_as_published(file, tolerance):
    name = "Xenova/all-MiniLM-L6-v2"
    path, tokenizer = hf_hub_download(name, f"onnx/{file}"), transformers.AutoTokenizer.from_pretrained(name)
    model, session = jit.load(path), onnxruntime.InferenceSession(path)
    for texts in TEXTS, TEXTS[:1]:
        inputs = {key: np.array(value) for key, value in tokenizer(texts, padding=True).items()}
        same(model(**inputs), session.run(None, inputs)[0], tolerance)
