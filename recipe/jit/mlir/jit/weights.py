"""Take the large constants out of a module, so that neither MLIR's passes nor LLVM copy them.

Each becomes a resource with a number and no data, which no fold can look into. backend/data.py makes a symbol of it.
"""

import math
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from mlir import ir

from .backend import literals
from .calling.arguments import Array
from .core import resources
from .core.editing import ancestors, walk
from .core.signature import Kind, Type, describe
from .errors import CompileError, place

_LARGE = 4096  # bytes
_CONSTANTS = {"arith.constant": "value", "tosa.const": "values"}
_GLOBALS = {"memref.global": "initial_value", "ml_program.global": "value", "tosa.variable": "initial_value"}
_MOST_ALIGNMENT = 64


def take(module: ir.Module, given: Mapping[str, Any], origin: str, *, inline: bool, host: bool) -> list[Array]:
    """Gives the bytes of each weight, by number. They may be views of `given`.

    With `inline` nothing is taken, and `given` is written into the module. `host` says that no kernel goes to a GPU.
    """
    arrays: list[Array] = []
    numbers: dict[tuple[int, int], int] = {}
    replacements: dict[tuple[ir.Attribute, bool], ir.Attribute] = {}
    attribute = cache(resources.weight)  # the parser would make another each time, which CSE takes for another value

    def replacement(op: ir.Operation, value: ir.Attribute, movable: bool) -> ir.Attribute:
        type, name = describe(value.type), resources.name(value)
        if name is not None and name in given:
            data = _checked(given[name], type, f"{place(op.location, origin)}: the weight {name!r}")
            if not movable or data.size < _LARGE or type.kind is not Kind.TENSOR or type.narrow:
                return literals.dense(data.tobytes(), ir.ShapedType(value.type))
        elif not movable or (own := _own(value, type)) is None:
            # Or a resource without data, in IR that was copied from `steps`, would pass for one of this module's.
            stray = resources.weight_number(value) is not None and resources.blob(value) is None
            return ir.Attribute.parse(f"dense_resource<__elided__> : {value.type}") if stray else value
        else:
            data = own
        # Tied weights are the same memory under two names.
        number = numbers.setdefault((data.ctypes.data, data.size), len(arrays))
        if number == len(arrays):
            arrays.append(data)
        return attribute(number, value.type)

    for op in walk(module.operation, *_CONSTANTS, *_GLOBALS):
        key = (_CONSTANTS | _GLOBALS).get(op.name)
        if key is not None and key in op.attributes:
            value = op.attributes[key]
            if isinstance(value, ir.DenseElementsAttr) or resources.name(value) is not None:
                case = value, not inline and _is_movable(op, host)
                if case not in replacements:
                    replacements[case] = replacement(op, *case)
                op.attributes[key] = replacements[case]
    return arrays


def _is_movable(op: ir.Operation, host: bool) -> bool:
    """Whether it is never written, and is read only by the host. A GPU's module gets copies of the globals it names."""
    if op.name in _CONSTANTS:
        return not any(name.startswith("gpu.") for name in ancestors(op))
    attributes = op.attributes
    if "alignment" in attributes and ir.IntegerAttr(attributes["alignment"]).value > _MOST_ALIGNMENT:
        return False
    if not host or op.name == "tosa.variable" or ancestors(op):
        return False
    if op.name == "memref.global":
        return "constant" in attributes and describe(ir.TypeAttr(attributes["type"]).value).kind is Kind.MEMREF
    return "is_mutable" not in attributes


def _size(type: Type) -> int:
    return math.prod(size or 0 for size in type.shape) * _itemsize(type)


def _itemsize(type: Type) -> int:
    return 2 if type.element == "bf16" else np.dtype(type.dtype).itemsize


def _bytes(array: Array, type: Type) -> Array:
    """Aligned for the element, and with booleans that are 0 or 1."""
    data = array.reshape(-1).view(np.uint8)
    if type.dtype == "bool" and data.max(initial=0) > 1:
        return data.astype(bool).view(np.uint8)
    return data.copy() if data.ctypes.data % _itemsize(type) else data


def _checked(value: Any, type: Type, subject: str) -> Array:
    """Bytes, and integers of the element's size, stand for any element: NumPy lacks bf16, and MLIR's lack a sign."""
    if not isinstance(value, np.ndarray):
        raise CompileError(f"{subject} must be a NumPy array, not {value.__class__.__name__}")
    dtype, array = value.dtype, np.ascontiguousarray(value, value.dtype.newbyteorder("="))
    if type.kind is not Kind.TENSOR:
        return array.reshape(-1).view(np.uint8)
    bits = dtype.kind in "iu" and dtype.itemsize == _itemsize(type) and (type.integer or type.element == "bf16")
    if array.nbytes != _size(type) or not (bits or dtype.name in (type.dtype, "uint8")):
        raise CompileError(f"{subject} is a {type.text}, but its array is {dtype.name} of shape {value.shape}")
    return _bytes(array, type)


def _own(value: ir.Attribute, type: Type) -> Array | None:
    """The bytes of a large constant that the module holds."""
    if type.kind is not Kind.TENSOR or type.narrow or (size := _size(type)) < _LARGE:
        return None
    if not isinstance(value, ir.DenseElementsAttr):
        blob = resources.blob(value)
        # One of the wrong length is left for upstream to report.
        return None if blob is None or len(blob) != size else _bytes(np.frombuffer(blob, np.uint8), type)
    if value.is_splat:
        return None
    if type.dtype not in ("bool", "bfloat16", "complex64", "complex128"):
        return _bytes(np.asarray(value), type)
    # The bindings give no buffer of these. MLIR prints so many elements in hexadecimal, with a bit for a boolean.
    data = np.frombuffer(bytes.fromhex(str(value).split('"')[1][2:]), np.uint8)
    return _bytes(data if data.size == size else np.unpackbits(data, count=size, bitorder="little"), type)
