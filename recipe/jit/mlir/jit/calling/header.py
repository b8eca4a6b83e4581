"""The C header of an export: an inline function for each public one, which fills a frame and calls its entry."""

import re
import textwrap
from collections.abc import Sequence

from ..aot.processors import Processor
from ..backend import frame
from ..core.editing import identifier
from ..core.signature import Kind, Signature, Type

_TOP = """\
 *
 * A function gives NULL, or the message of its failure. An array goes in as a pointer to its first element, row-major
 * unless its type has strides, followed by each size and stride that is `?`. A result comes out through a pointer.
 * Pass an array result's `allocated` to free(); it is NULL if the result is a view of an argument, a constant or an
 * earlier result. Element [i][j] is data[offset + i * strides[0] + j * strides[1]]. f16 and bf16 are held as bits. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif
"""
_TRIM = """
void {entry}(void);
/* Frees the memory that the functions keep for their temporary buffers. Any thread may call it at any time. */
static inline void {name}(void) {{ {entry}(); }}"""
_BOTTOM = "\n#ifdef __cplusplus\n}\n#endif\n"
_ELEMENTS = {
    "bool": "bool",
    "bfloat16": "uint16_t",
    "float16": "uint16_t",
    "float32": "float",
    "float64": "double",
    "complex64": "float _Complex",
    "complex128": "double _Complex",
}


def entry(prefix: str, number: int | str) -> str:
    return f"mlir_jit_{prefix}_{number}"


def write(processor: Processor, features: Sequence[str], declarations: str) -> str:
    about = f"Written by mlir.jit for {processor.architecture.name}, and tuned for {processor.name}."
    about += f" Every function fails on a processor that lacks one of: {', '.join(features)}." * bool(features)
    return (
        f"{textwrap.fill(about, 120, initial_indent='/* ', subsequent_indent=' * ')}\n{_TOP}\n{declarations}{_BOTTOM}"
    )


def declarations(prefix: str, signatures: list[Signature]) -> str:
    types: dict[str, str] = {}
    functions: dict[str, str] = {}
    for signature in signatures:
        for type in signature.arguments + signature.results:
            if type.kind in (Kind.CSR, Kind.UNSUPPORTED):
                raise TypeError(f"{signature.name} cannot be exported: C has no value for {type.text}")
        types.update(_descriptor(prefix, type) for type in signature.results if type.kind is not Kind.SCALAR)
    # Names that C can spell are served first.
    for number, signature in sorted(enumerate(signatures), key=lambda pair: identifier(pair[1].name) != pair[1].name):
        name = f"{prefix}_{identifier(signature.name)}"
        while name in functions or name in types:
            name += "_"
        functions[name] = _function(prefix, number, name, signature)
    trim = f"{prefix}_trim"
    while trim in functions:
        trim += "_"
    functions[trim] = _TRIM.format(name=trim, entry=entry(prefix, "trim"))
    return "\n".join([*types.values(), *functions.values()])


def _element(type: Type) -> str:
    return _ELEMENTS.get(type.dtype, f"{type.dtype}_t")


def _descriptor(prefix: str, type: Type) -> tuple[str, str]:
    rank = len(type.shape)
    name = f"{prefix}_{type.dtype}_{rank}d"
    shape = f", sizes[{rank}], strides[{rank}]" if rank else ""
    return name, f"typedef struct {{ {_element(type)} *allocated, *data; int64_t offset{shape}; }} {name};"


def _function(prefix: str, number: int, name: str, signature: Signature) -> str:
    starts, parameters, before, after = frame.starts(signature), [], [], []
    for position, (type, start) in enumerate(zip(signature.arguments, starts, strict=False)):
        value = f"arg{position}"
        if type.kind is Kind.SCALAR:
            parameters.append(f"{_element(type)} {value}")
            before.append(f"memcpy(frame + {start}, &{value}, sizeof {value});")
            continue
        sizes = [f"{value}_size{axis}" if size is None else str(size) for axis, size in enumerate(type.shape)]
        if type.strides is None:
            strides = [" * ".join(["(int64_t)1", *sizes[axis + 1 :]]) for axis in range(len(sizes))]
        else:
            strides = [f"{value}_stride{axis}" if step is None else str(step) for axis, step in enumerate(type.strides)]
        parameters.append(f"{'const ' * (not type.written)}{_element(type)} *{value}")
        parameters += [f"int64_t {word}" for word in sizes + strides if word.startswith(value)]
        base = f"(intptr_t){value}" + f" - {type.offset} * sizeof *{value}" * bool(type.offset)
        words = [base, base, str(type.offset or 0), *sizes, *strides]
        before += [f"frame[{word}] = {text};" for word, text in enumerate(words, start)]
    for position, (type, start) in enumerate(zip(signature.results, starts[len(signature.arguments) :], strict=False)):
        parameters.append(
            f"{_element(type) if type.kind is Kind.SCALAR else _descriptor(prefix, type)[0]} *result{position}"
        )
        after.append(f"memcpy(result{position}, frame + {start}, sizeof *result{position});")
    lines = [
        f"int64_t frame[{max(1, starts[-1])}] = {{0}};",
        *before,
        f"const char *failure = {entry(prefix, number)}(frame);",
        "if (failure) return failure;",
        *after,
        "return NULL;",
    ]
    # A name may hold anything, such as the end of a comment.
    comment = re.sub(r"[^ -~]|[*/\\]|\?(?=\?)", "_", str(signature))
    return (
        f"\nconst char *{entry(prefix, number)}(int64_t *frame);\n/* {comment} */\n"
        f"static inline const char *{name}({', '.join(parameters) or 'void'}) {{\n  " + "\n  ".join(lines) + "\n}"
    )
