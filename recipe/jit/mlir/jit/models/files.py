"""Models in ONNX and TFLite files."""

import mmap
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..calling.program import Program
from ..errors import CompileError
from ..importers import child, kinds
from .builder import Builder
from .model import Model

# An entry of a tensor's external_data: the key, and the tag and the length of the value.
_LOCATION = re.compile(rb"\x0a\x08location\x12([\x80-\xff]?[\x00-\x7f])")


class Outputs(tuple[Any, ...]):
    """The results of a model that has several, by position or by name."""

    names: tuple[str, ...]

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str) and key not in self.names:
            raise KeyError(f"there is no output {key!r}, only {list(self.names)}")
        return super().__getitem__(self.names.index(key) if isinstance(key, str) else key)


class FileModel(Model):
    def __init__(self, name: str, program: Program, record: Mapping[str, Any]) -> None:
        super().__init__(name, program, record["inputs"], record["outputs"])
        self._aliases: dict[str, str] = record.get("aliases", {})

    def _arguments(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        if len(args) == 1 and not kwargs and isinstance(args[0], Mapping):
            kwargs, args = args[0], args[1:]
        named = self._bind(args, {self._aliases.get(name, name): value for name, value in kwargs.items()}, {})
        return [np.asarray(value) if isinstance(value, np.generic) else value for value in map(named.get, self.inputs)]

    def _answer(self, arguments: list[Any], results: tuple[Any, ...]) -> Any:
        if len(results) == 1:
            return results[0]
        outputs = Outputs(results)
        outputs.names = self.outputs
        return outputs


def kind_of(path: Path) -> str:
    with path.open("rb") as stream:
        return kinds.kind(stream.read(kinds.HEAD), path.name)


def _external_weights(path: Path) -> list[Path]:
    """Without the onnx package, which a load from the cache has no time to import."""
    names = set()
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        for found in _LOCATION.finditer(data):
            length = sum((byte & 0x7F) << 7 * n for n, byte in enumerate(found[1]))
            names.add(Path(os.fsdecode(data[found.end() : found.end() + length])))
    inside = (path.parent / name for name in sorted(names) if not name.is_absolute() and ".." not in name.parts)
    return [file for file in inside if os.path.isfile(file)]


def _shapes(examples: Any) -> dict[str, list[int]] | list[list[int]]:
    if isinstance(examples, Mapping):
        return {name: list(np.shape(value)) for name, value in examples.items()}
    listed = () if examples is None else examples if isinstance(examples, tuple | list) else [examples]
    return [list(np.shape(value)) for value in listed]


def load(path: Path, examples: Any, builder: Builder) -> Model:
    kind = kind_of(path)
    if kind not in ("onnx", "tflite"):
        advice = kinds.advice(kind) if kind else "this is neither an ONNX nor a TFLite model"
        raise CompileError(f"{path}: {advice if path.stat().st_size else 'the file is empty'}")
    if kind == "tflite" and examples is not None:
        raise TypeError("a TFLite file has its own sizes, so it takes no example_inputs")
    options = [_shapes(examples)] if kind == "onnx" else []

    def convert() -> child.Imported:
        child.require(kind, f"{path}: this {'ONNX' if kind == 'onnx' else 'TFLite'} model")
        return child.convert(kind, str(path), str(path.absolute()), *options)

    def key() -> list[Any]:
        return [path, *(_external_weights(path) if kind == "onnx" else ()), options, child.versions(kind)]

    return FileModel(path.name, *builder.build(str(path), key, convert))
