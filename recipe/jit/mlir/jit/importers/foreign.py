"""Sources that our own MLIR cannot read: another MLIR's module, and the dialects of torch-mlir and StableHLO."""

import re
from typing import Any, Protocol

from mlir import ir

from ..errors import CompileError
from . import child, kinds
from .text import STRING

_DIALECTS = "torch", "tm_tensor", "stablehlo", "chlo"
_OP = rf"(?:{'|'.join(_DIALECTS)})\.[a-z_][\w.]*"
# Attributes may have such names too, and comments and other strings may hold anything.
_USE = rf'(?<!\()"{_OP}"(?=\s*\() | !torch\.\w+ | (?<=[\s=]){_OP}(?=\s*[%(]|\s+[\w@"-])'
_TOKENS = re.compile(rf"(?P<use>{_USE}) | {STRING} | //[^\n]*".encode(), re.VERBOSE)


class Module(Protocol):
    @property
    def operation(self) -> Any: ...


def text_of(source: Any) -> str | None:
    """Of a module of other bindings, such as torch-mlir's or JAX's."""
    printer = getattr(getattr(source, "operation", None), "get_asm", None)
    if printer and not isinstance(source, ir.Module) and type(source).__name__ == "Module":
        return str(printer(enable_debug_info=True))
    return None


def _first_use(data: bytes, origin: str) -> str:
    """How a message starts that is about it, or nothing."""
    if data.startswith(b"ML\xefR"):
        # Bytecode has the names of its dialects among its strings.
        found = re.search(rb"builtin\x00(?:\w+\x00){0,16}?(torch|tm_tensor|stablehlo|chlo)\x00", data)
        return f"{origin}: the {found[1].decode()} dialect" if found else ""
    if any(f"{dialect}.".encode() in data for dialect in _DIALECTS):
        for token in (token for token in _TOKENS.finditer(data) if token["use"]):
            line, column = data.count(b"\n", 0, token.start()) + 1, token.start() - data.rfind(b"\n", 0, token.start())
            return f"{origin}:{line}:{column}: '{token[0].decode().strip(chr(34))}'"
    return ""


def translated(data: bytes, origin: str) -> bytes:
    """In upstream's dialects."""
    if (kind := kinds.kind(data[: kinds.HEAD], origin)) not in ("", "mlir", "bytecode"):
        raise CompileError(f"{origin}: {kinds.advice(kind)}")
    if not (subject := _first_use(data, origin)):
        return data
    child.require("text", subject)
    return child.convert("text", origin, source=data.removeprefix(b"\xef\xbb\xbf")).text.encode()
