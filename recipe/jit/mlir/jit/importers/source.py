"""Turn what the user gave into a module that we may change."""

import io
import os
import re
from pathlib import Path
from typing import TypeAlias

from mlir import ir

from ..core.editing import attributes_of, children, walk
from ..errors import CompileError, explain
from ..upstream import parsing
from . import foreign
from .spelling import respell

Source: TypeAlias = "str | bytes | os.PathLike[str] | ir.Module | foreign.Module"

_MAGIC = b"ML\xefR"


def read(source: Source) -> tuple[ir.Module, str]:
    """The module, and a name for it in messages."""
    origin = os.fspath(source) if isinstance(source, os.PathLike) else "<source>"
    try:
        if isinstance(source, ir.Module):
            source.operation.verify()
            return copy(source), origin
        if isinstance(source, os.PathLike):
            return _translated(Path(source).read_bytes(), origin), origin
        if isinstance(source, str):
            if re.fullmatch(r"(?i)[^\n{]*\.(onnx|tflite)", source):
                raise CompileError(f"a str is taken as MLIR text; for a model's file, call jit.load({source!r})")
            if re.fullmatch(r"[^\n{]*\.mlir(bc)?", source):
                raise CompileError(f"a str is taken as MLIR text; to read a file, pass Path({source!r})")
            return _translated(source.encode(errors="surrogatepass"), origin), origin
        if isinstance(source, bytes | bytearray | memoryview):
            return _translated(bytes(source), origin), origin
    except ir.MLIRError as error:
        raise CompileError(explain(error, origin)) from None
    advice = "; for a PyTorch module, call jit.load(module, example_inputs)" * hasattr(source, "state_dict")
    raise TypeError(f"source must be text, bytecode, a Path or an ir.Module, not {type(source).__name__}{advice}")


def copy(module: ir.Module) -> ir.Module:
    """In the same context, which may know dialects that a new one would not."""
    result = ir.Module.create(module.operation.location)
    for name, attribute in attributes_of(module.operation).items():
        result.operation.attributes[name] = attribute
    copies: dict[ir.Value, ir.Value] = {}
    for op in children(module.body):
        copies.update(zip(op.results, op.clone(ir.InsertionPoint(result.body)).operation.results, strict=True))
    # Or the copy would use the values of the original.
    for op in walk(result.operation) if copies else ():
        for position, value in enumerate(op.operands):
            op.operands[position] = copies.get(value, value)
    return result


def _translated(data: bytes, origin: str) -> ir.Module:
    return parse(foreign.translated(data, origin), origin)


def new_context() -> ir.Context:
    context = ir.Context()
    # A pool of threads for each program would outlive the compile, and hang a forked child.
    context.enable_multithreading(False)
    # The lowering will name such an op, which the parser does not.
    context.allow_unregistered_dialects = True
    return context


def parse(data: bytes, origin: str) -> ir.Module:
    context = new_context()
    if data.startswith(_MAGIC):
        _refuse_newer(data, context, origin)
        return parsing.parse(data, context)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise CompileError(f"{origin}: neither MLIR bytecode nor UTF-8 text: {error}") from None
    return respell(text).parse(context, origin)


def _producer(bytecode: bytes) -> int:
    found = re.match(rb".MLIR(\d+)\.", bytecode[len(_MAGIC) : 32], re.DOTALL)
    return int(found[1]) if found else 0


def _refuse_newer(data: bytes, context: ir.Context, origin: str) -> None:
    """Upstream's dialects carry no version, so the reader would fail obscurely or misread an op."""
    sample = io.BytesIO()
    empty = ir.Module.parse("", context)
    empty.operation.write_bytecode(sample)
    theirs, ours = _producer(data), _producer(sample.getvalue())
    if theirs > ours:
        problem = f"this bytecode is from MLIR {theirs}, which is newer than this MLIR {ours}"
    elif data[len(_MAGIC) : len(_MAGIC) + 1] > sample.getvalue()[len(_MAGIC) : len(_MAGIC) + 1]:
        problem = f"this bytecode's format is newer than this MLIR {ours}"
    else:
        return
    advice = "Save the module as text with the tool that made it (`str(module)` in Python), and compile that."
    raise CompileError(f"{origin}: {problem}. {advice}")
