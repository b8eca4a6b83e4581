"""Refuse at once what would exhaust the stack or the memory of the compiler, which MLIR and LLVM do not survive."""

import math
import mmap
import os
import re
from typing import Any

from mlir import ir

from ..core.editing import children, walk
from ..errors import CompileError, place

GIB = 1 << 30
SOURCE_BYTES = 32 * GIB
DEPTH = 500
"""Of brackets in the text, and of regions."""
CONSTANT_BYTES = 16 * GIB
"""Of all constants and globals together."""
SPLAT_ELEMENTS = 1 << 26
"""Of a global that repeats one value other than zero. LLVM spends time and memory on each."""
STACK_BYTES = GIB // 16
BUFFER_BYTES = 1 << 62
VECTOR_ELEMENTS = 1 << 16
VECTOR_ROW = 1 << 14
INTEGER_BITS = 1 << 12

_GLOBALS = {"memref.global": "type", "ml_program.global": "type", "llvm.mlir.global": "global_type"}
_COPIES = 2  # of a global, while LLVM writes an object and loads it
_SPLAT_COST = 40  # the most bytes that LLVM needs for each element of a splat
_TOKEN = r'["(\[{})\]]|//|->|<=?|>|-(?:\s*-){100}'


def _amount(size: int) -> str:
    return f"{size / GIB:,.4g} GiB" if size < BUFFER_BYTES else f"2^{size.bit_length() - 1} bytes or more"


def check_source(source: object) -> None:
    """Before the parser, which recurses."""
    if isinstance(source, str | bytes | bytearray | memoryview):
        _check_text(source, "<source>")
    elif isinstance(source, os.PathLike) and os.path.isfile(source) and (size := os.path.getsize(source)):
        _check_size(size, os.fsdecode(source))
        with open(source, "rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as text:
            _check_text(text, os.fsdecode(source))


def _check_size(size: int, origin: str) -> None:
    if size > SOURCE_BYTES:
        raise CompileError(
            f"{origin}: the source is too large: {_amount(size)}, and the limit is {_amount(SOURCE_BYTES)}"
        )


def _check_text(text: Any, origin: str) -> None:
    _check_size(len(text), origin)
    if text[:4] == b"ML\xefR":
        return
    text = bytes(text) if isinstance(text, memoryview) else text
    spell: Any = str if isinstance(text, str) else str.encode
    search, line_end, quote, backslash = re.compile(spell(_TOKEN)).search, *map(spell, ("\n", '"', "\\"))
    closers = {spell(opener): spell(closer) for opener, closer in ("()", "[]", "{}", "<>")}
    awaited, at = [None], 0
    while found := search(text, at):
        token, at = found[0], found.end()
        if token in closers:
            awaited.append(closers[token])
        elif token == awaited[-1]:
            awaited.pop()
        if len(awaited) > DEPTH + 1 or len(token) > 2:
            line = 1 + text[:at].count(line_end)
            raise CompileError(f"{origin}:{line}: the source is nested too deeply; the limit is {DEPTH} levels")
        if token == quote:
            # Weights are strings of gigabytes, which `find` crosses at the speed of memory.
            while (end := text.find(quote, at)) >= 0 and (escape := text.find(backslash, at, end)) >= 0:
                at = escape + 2
            at = end + 1 or len(text)
        elif token == spell("//"):
            at = text.find(line_end, at) + 1 or len(text)


def size_of(type: ir.Type) -> int:
    """In bytes, roughly. A size that is dynamic or 0 counts as 1, as the others still make the strides."""
    if isinstance(type, ir.RankedTensorType | ir.MemRefType | ir.VectorType):
        return math.prod(max(size, 1) for size in type.shape) * size_of(type.element_type)
    if isinstance(type, ir.ComplexType):
        return 2 * size_of(type.element_type)
    if isinstance(type, ir.IntegerType | ir.FloatType):
        return 1 << max(0, (type.width - 1).bit_length() - 3)
    # The bindings have no class for LLVM's arrays.
    if found := re.fullmatch(r"!llvm\.array<(\d+) x (.*)>", str(type)):
        element = found[2]
        return int(found[1]) * size_of(
            ir.Type.parse("!llvm." * element.startswith(("array", "ptr", "struct")) + element)
        )
    return 8


def _fault(type: ir.Type) -> str:
    if isinstance(type, ir.IntegerType) and type.width > INTEGER_BITS:
        return f"an integer may have {INTEGER_BITS} bits"
    if isinstance(type, ir.VectorType) and (
        math.prod(type.shape) > VECTOR_ELEMENTS or max(type.shape, default=0) > VECTOR_ROW
    ):
        return f"a vector may have {VECTOR_ELEMENTS} elements, and {VECTOR_ROW} along one axis"
    if not isinstance(type, ir.RankedTensorType | ir.MemRefType | ir.VectorType):
        return ""
    if size_of(type) >= BUFFER_BYTES and getattr(type, "encoding", None) is None:
        return "its size in bytes overflows"
    return _fault(type.element_type)


def _too_large(op: ir.Operation, origin: str, problem: str) -> CompileError:
    return CompileError(f"{place(op.location, origin)}: '{op.name}' is too large: {problem}")


def _check_strings(op: ir.Operation, origin: str) -> None:
    """The bindings abort when asked for a string that is not UTF-8."""
    for name in ("sym_name", "msg"):
        if name in op.attributes and isinstance(text := op.attributes[name], ir.StringAttr):
            try:
                text.value_bytes.decode()
            except UnicodeDecodeError:
                raise CompileError(f"{place(op.location, origin)}: the {name} of '{op.name}' is not UTF-8") from None


def check_module(module: ir.Module, origin: str) -> None:
    level, seen = [module.operation], set()
    for _ in range(DEPTH):
        inner = []
        for op in level:
            _check_strings(op, origin)
            types = list(op.results.types)
            for block in (block for region in op.regions for block in region):
                types += block.arguments.types
                inner += children(block)
            for type in types:
                if type not in seen and (fault := _fault(type)):
                    raise _too_large(op, origin, f"it has the type {type}, and {fault}")
                seen.add(type)
        level = inner
    for op in level:
        raise CompileError(
            f"{place(op.location, origin)}: '{op.name}' is nested too deeply; the limit is {DEPTH} levels"
        )
    for op in walk(module.operation, "memref.alloca"):
        if op.name == "memref.alloca" and (size := size_of(op.result.type)) > STACK_BYTES:
            raise _too_large(op, origin, f"{_amount(size)}, and the limit on the stack is {_amount(STACK_BYTES)}")
    check_globals(module, origin)


def _stored(op: ir.Operation) -> tuple[int, ir.Attribute | None]:
    """The bytes that `op` will take in the program's image, and what fills them."""
    name = next((name for name in ("initial_value", "value", "values") if name in op.attributes), None)
    value = None if name is None else op.attributes[name]
    if op.name in _GLOBALS:
        return size_of(ir.TypeAttr(op.attributes[_GLOBALS[op.name]]).value), value
    # A splat may yet become a fill. If it becomes a global, that is checked after the lowering.
    dense = all(isinstance(type, ir.RankedTensorType) and type.encoding is None for type in op.results.types)
    return (sum(map(size_of, op.results.types)) if dense and not getattr(value, "is_splat", False) else 0), None


def _repeats(value: ir.Attribute | None) -> int:
    """The elements of a splat that is not of zeros."""
    if not isinstance(value, ir.DenseElementsAttr) or not value.is_splat:
        return 0
    element = value.get_splat_value()
    number = repr(element.value) if isinstance(element, ir.IntegerAttr | ir.FloatAttr | ir.BoolAttr) else ""
    return 0 if number in ("0", "0.0", "False") else len(value)


def check_globals(module: ir.Module, origin: str) -> None:
    total = most = 0
    for op in walk(module.operation, *_GLOBALS, "arith.constant", "tosa.const"):
        if op.name in _GLOBALS or op.name.endswith(("constant", "const")):
            size, value = _stored(op)
            if (total := total + size) > CONSTANT_BYTES:
                limit = f"the limit is {_amount(CONSTANT_BYTES)}"
                raise _too_large(op, origin, f"with it, constants and globals take {_amount(total)}, and {limit}")
            if (most := max(most, _repeats(value))) > SPLAT_ELEMENTS:
                raise _too_large(op, origin, f"a splat of {most:,} elements, and the limit is {SPLAT_ELEMENTS:,}")
    try:
        mmap.mmap(-1, _COPIES * total + _SPLAT_COST * most + 1, mmap.MAP_PRIVATE).close()
    except OSError:
        raise MemoryError(f"{origin}: out of memory for {_amount(total)} of constants and globals") from None
