"""Tell what a file is from its first bytes, whatever its name, and say what to call for it."""

import re
from pathlib import PurePath

HEAD = 4096
"""The bytes that `kind` needs."""

_LOAD_MODULE = "make the torch.nn.Module, and call jit.load(module, example_inputs)"
_CONVERT = "convert it to TFLite or ONNX, and call jit.load on that file"
_KINDS = {
    "bytecode": (rb"ML\xefR", "MLIR bytecode", "call jit.compile(Path(...))"),
    "tflite": (rb"....TFL3", "a TFLite model", "call jit.load(path)"),
    # The version of the format, and the tag of one of a model's other fields.
    "onnx": (rb"\x08[\x01-\x3f][\x12\x1a\x22\x28\x32\x3a\x42]", "an ONNX model", "call jit.load(path)"),
    "lfs": (rb"version https://git-lfs", "a Git LFS pointer, not the model itself", "run `git lfs pull`"),
    "npz": (rb"PK\x03\x04.{26}[^/]{1,200}\.npy", "a NumPy archive", "read it with numpy.load, as inputs"),
    "keras": (rb"PK\x03\x04.{26}(metadata|config)\.json|\x89HDF", "a Keras model", _CONVERT),
    "pt2": (
        rb"PK\x03\x04.{26}[^/]{1,200}/(data/(weights|constants|sample_inputs)/|models/|archive_format)",
        "an archive of torch.export",
        "call jit.load(torch.export.load(path))",
    ),
    "checkpoint": (
        rb"PK\x03\x04.{26}[^/]{1,200}/data|\x80[\x02-\x05]",
        "a PyTorch checkpoint or a pickle",
        _LOAD_MODULE,
    ),
    "safetensors": (rb'....\x00{4}\{\s*"', "a safetensors file, which has weights but no graph", _LOAD_MODULE),
    "gguf": (rb"GGUF", "a GGUF file, which has weights but no graph", _LOAD_MODULE),
    "ort": (
        rb"....ORTM",
        "a model in ONNX Runtime's own format",
        "call jit.load on the .onnx file that it was made from",
    ),
    "npy": (rb"\x93NUMPY", "a NumPy array", "read it with numpy.load, as an input"),
    "archive": (rb"PK\x03\x04|\x1f\x8b", "an archive", "unpack it, and call jit.load on the model in it"),
    "html": (rb"(?i)\s*<(!doctype )?html", "a web page", "download the model's file itself"),
}
_BY_SUFFIX = {
    "tensorflow": (".pb", "a TensorFlow graph", _CONVERT),
    "mlir": (".mlir", "MLIR text", "call jit.compile(Path(...))"),
}


def kind(head: bytes, name: str = "") -> str:
    """Nothing if it is not known."""
    suffix = PurePath(name).suffix.lower()
    # A SavedModel starts as an ONNX model of version 1 does.
    if suffix == ".pb" and not re.match(rb"\x08[\x03-\x3f]", head):
        return "tensorflow"
    found = next((key for key, (pattern, _, _) in _KINDS.items() if re.match(pattern, head, re.DOTALL)), "")
    return found or ("mlir" if suffix == ".mlir" or b"func.func" in head else "")


def advice(kind: str) -> str:
    _, what, action = {**_KINDS, **_BY_SUFFIX}[kind]
    return f"this is {what}: {action}"
