"""A TFLite file, through Arm's converter, which gives TOSA as text and has no bindings to ask instead."""

import mmap
import re
from pathlib import Path
from typing import Any

import numpy as np
import tosa_converter_for_tflite as converter

from . import INLINE_ELEMENTS, Refusal
from .store import Store

_LITERAL = re.compile(rb'dense<"0x([^"]*)">(?= : tensor<((?:\d+x)+)(f16|f32|i8|i32)>)')
_DTYPES = {b"f16": "float16", b"f32": "float32", b"i8": "int8", b"i32": "int32"}
# A layer's name wraps the file's, which would take its place in messages.
_FILE = re.compile(r'(?m)^(#loc\d* = loc\()"(?:[^"\\]|\\.)*":0:0\)$')


def _unescaped(text: str) -> str:
    return re.sub(
        rb"\\(\w\w|\\)", lambda found: bytes.fromhex(found[1].decode().replace("\\", "5C")), text.encode()
    ).decode(errors="replace")


def _names(text: str) -> dict[str, Any]:
    """Those of the first signature, or without one those of the tensors. An input answers to both."""
    head = re.search(r'func\.func @.*tf\.entry_function = \{(?:inputs = "([^"]*)", )?outputs = "([^"]*)"', text)
    if not head:
        raise Refusal("this TFLite file has no named outputs")
    tensors = [[_unescaped(name) for name in (names or "").split(",") if name] for names in head.groups()]
    signed = [_unescaped(name) for name in re.findall(r'tf_saved_model\.index_path = \["([^"]*)"', head[0])]
    count = len(tensors[0])
    inputs, outputs = (signed[:count], signed[count:]) if len(signed) == count + len(tensors[1]) else tensors
    return {"inputs": inputs, "outputs": outputs, "aliases": dict(zip(tensors[0], inputs, strict=True))}


def convert(folder: Path, path: str) -> tuple[str, dict[str, Any]]:
    store, output = Store(folder), folder / "tosa.mlir"
    form, locations = converter.TosaConverterOutputFormat.Text, converter.TosaConverterDebugInfo.Enable
    converter.tflite_flatbuffer_to_tosa_mlir(path, str(output), form, locations)

    def set_aside(found: re.Match[bytes]) -> bytes:
        array = np.frombuffer(bytes.fromhex(found[1].decode()), _DTYPES[found[3]])
        if array.size <= INLINE_ELEMENTS:
            return found[0]
        return f"dense_resource<{store.add(array.reshape([*map(int, found[2].split(b'x')[:-1])]))}>".encode()

    with output.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as whole:
        text = _LITERAL.sub(set_aside, whole).decode()
    return _FILE.sub(r"\1unknown)", text), {**_names(text), "weights": store.index}
