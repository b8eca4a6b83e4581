"""The models that mlir.jit is timed on. They are exported once, and kept in the cache for benchmarks and tests."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from benchmarks.peers import EXPORTERS, PROGRAMS, RUNTIMES, TENSORFLOW, Kit, Peers, run


@dataclass(frozen=True)
class Model:
    name: str
    title: str
    source: str = "PyTorch"
    """What jit.load is given: PyTorch, ONNX or TFLite."""
    quantized: bool = False
    convolutions: str = ""
    """IREE's faster way with them: direct or im2col."""
    random: bool = False
    """Whether its weights are seeded random numbers, and not pretrained."""
    tolerance: float = 1e-4
    """Of an error, as a part of the output's largest value."""
    peer_tolerance: float = 1e-3

    @property
    def file(self) -> str:
        """In the folder of `exported`."""
        return "model.tflite" if self.source == "TFLite" else "model.onnx"


_MODELS = (
    Model("resnet18", "ResNet-18", convolutions="direct"),
    Model("resnet50", "ResNet-50", convolutions="im2col"),
    Model("mobilenet_v2", "MobileNetV2", convolutions="direct"),
    Model("mobilenet_v2_tflite", "MobileNetV2, TFLite", "TFLite", convolutions="direct", random=True, tolerance=1e-3),
    Model("minilm", "MiniLM, 128 tokens"),
    Model("distilbert", "DistilBERT, dynamic sizes, 128 tokens"),
    Model("distilgpt2", "distilgpt2, prompt of 64 tokens"),
    Model("distilgpt2_step", "distilgpt2, one step after 127"),
    Model("whisper", "Whisper-tiny's encoder", convolutions="im2col", tolerance=1e-3),
    Model("lstm", "LSTM, 2 x 256, 50 steps", random=True),
    # We must give the reference kernels' integers. The peers round otherwise, which changes all that follows.
    Model(
        "mobilenet_v2_int8",
        "int8 MobileNetV2, TFLite",
        "TFLite",
        quantized=True,
        convolutions="direct",
        random=True,
        tolerance=0,
        peer_tolerance=0.3,
    ),
    # A change of 5e-7 in the layer norms moves ONNX Runtime's own output by up to 0.06. Quantizing moves it by 0.18.
    Model("minilm_int8", "int8 MiniLM, ONNX", "ONNX", quantized=True, tolerance=0.1, peer_tolerance=0.1),
)
MODELS = {model.name: model for model in _MODELS}


def exported(peers: Peers, name: str) -> Path:
    """A folder with the model's `file`, inputs.npz, and outputs.npz, which has the right outputs."""
    model = MODELS[name]
    if model.source == "TFLite":
        return _export(peers, name, TENSORFLOW, ["jit_export_tflite.py"], "int8" if model.quantized else "f32")
    if model.quantized:
        return _export(peers, name, RUNTIMES, ["jit_export_quantized.py"], exported(peers, name.removesuffix("_int8")))
    return _export(peers, name, EXPORTERS, ["jit_export_onnx.py", "jit_models.py"], name)


def as_text(peers: Peers, name: str) -> Path:
    """A folder with tosa.mlir, linalg.mlir, and reference.npz: an input and PyTorch's output."""
    return _export(peers, name, EXPORTERS, ["jit_export_text.py", "jit_models.py"], name)


def _export(peers: Peers, name: str, kit: Kit, programs: list[str], argument: str | Path) -> Path:
    """The first program is run, and imports the others."""
    recipe = kit.steps, [(PROGRAMS / program).read_text() for program in programs], Path(argument).name
    folder = peers.cache.models / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]}"
    if not (folder / ".ready").exists():
        python = peers.python(kit)
        folder.mkdir(parents=True, exist_ok=True)
        run(f"export {name}", python, PROGRAMS / programs[0], folder, argument)
        (folder / ".ready").touch()
    return folder
