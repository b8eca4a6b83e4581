"""Refuse names that are not UTF-8. The bindings abort when asked for one, so they are looked for in printed IR."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager

from mlir import ir

from ..errors import CompileError

_ESCAPE = re.compile(rb"\\([0-9A-F]{2})|\\.")
# The first group is what precedes the name of an attribute or a symbol, and the second what follows that of an op.
_STRING = re.compile(rb'(\{|, |@)?"((?:[^"\\]|\\.)*)"(\()?')


def check(module: ir.Module, origin: str) -> None:
    stream = io.BytesIO()
    module.operation.print(
        large_elements_limit=0, print_generic_op_form=True, use_local_scope=True, file=stream, binary=True
    )
    text = stream.getvalue()
    for found in _STRING.finditer(text) if b"\\" in text else ():
        try:
            if found[1] or found[3]:
                _ESCAPE.sub(lambda escape: bytes.fromhex((escape[1] or b"20").decode()), found[2]).decode()
        except UnicodeDecodeError:
            raise CompileError(f'{origin}: the name "{found[2][:200].decode(errors="replace")}" is not UTF-8') from None


@contextmanager
def reading() -> Iterator[None]:
    """The bindings fail to pass on an error of the parser that quotes such a name."""
    try:
        yield
    except RuntimeError as error:
        if "conversion error" not in str(error):
            raise
        raise CompileError("the source is invalid, and the error is about a name that is not UTF-8") from None
