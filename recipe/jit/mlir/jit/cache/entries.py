"""The file that holds one program: a head in JSON, after its hash and its length, and then the prepared weights."""

import json
import os
import struct
import zlib
from base64 import b64decode, b64encode
from dataclasses import asdict
from hashlib import sha256
from typing import Any

from ..backend.data import Datum
from ..calling.program import Image
from ..calling.store import Store
from ..core.signature import Kind, Signature, Type
from ..plan import Plan
from . import chunks

_START = struct.Struct("<32sQ")


class DamagedError(Exception):
    pass


def pieces(image: Image, record: Any, key: str) -> list[memoryview]:
    memory = image.store.memory.data
    head = {
        "key": key,
        "record": record,
        "plan": {name: value for name, value in vars(image.plan).items() if name not in ("bytecode", "context")},
        "bytecode": b64encode(image.plan.bytecode).decode(),
        "object": image.object_file and b64encode(image.object_file).decode(),
        "layers": image.layers,
        "signatures": [asdict(signature) for signature in image.signatures],
        "data": [asdict(datum) for datum in image.store.data],
        "sums": chunks.each(len(memory), lambda start, end: zlib.crc32(memory[start:end])),
    }
    text = json.dumps(head, default=lambda kind: kind.name).encode()
    return [memoryview(_START.pack(sha256(text).digest(), len(text)) + text), memory]


def read(file: int, key: str) -> tuple[Image, Any]:
    """The weights are read and not mapped, so that nothing that happens to the file later can reach the program."""
    size = os.fstat(file).st_size
    digest, length = _START.unpack(os.pread(file, _START.size, 0).ljust(_START.size))
    text = os.pread(file, min(length, size), _START.size)
    if sha256(text).digest() != digest or (head := json.loads(text))["key"] != key:
        raise DamagedError
    store = Store.allocate([Datum(**datum) for datum in head["data"]])
    memory, offset = store.memory.data, _START.size + length

    def fill(start: int, end: int) -> int:
        os.preadv(file, [memory[start:end]], offset + start)
        return zlib.crc32(memory[start:end])

    if offset + len(memory) != size or chunks.each(len(memory), fill) != head["sums"]:
        raise DamagedError
    plan = Plan(b64decode(head["bytecode"]), **head["plan"])
    signatures = [
        Signature(each["name"], *(tuple(map(_type, each[side])) for side in ("arguments", "results")))
        for each in head["signatures"]
    ]
    return Image(plan, signatures, store, head["object"] and b64decode(head["object"]), head["layers"]), head["record"]


def _type(fields: dict[str, Any]) -> Type:
    fields = {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
    return Type(kind=Kind[fields.pop("kind")], **fields)
