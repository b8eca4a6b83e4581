"""Compile kernels to SPIR-V for Vulkan 1.0."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from mlir import ir

from ..core.editing import body, children, walk
from ..core.steps import Lowering
from ..errors import CompileError, ExecutionError
from . import binaries, flatten, functions, narrow
from .kernels import ENTRY, Kernel
from .launcher import Argument

_TARGET = """#spirv.target_env<
    #spirv.vce<v1.0, [Shader, Int64, Float64], [SPV_KHR_storage_buffer_storage_class]>, #spirv.resource_limits<>>"""
_SPIRV = """
    gpu.module(convert-math-to-spirv, convert-ub-to-spirv), convert-gpu-to-spirv,
    spirv.module(spirv-lower-abi-attrs, spirv-update-vce)"""
_ORDER = "#spirv.memory_semantics<AcquireRelease|UniformMemory|WorkgroupMemory>"
_ELEMENTS = ("f32", "f64", "index", "i1", "i8", "i16", "i32", "i64")
_EXACT = re.compile(r"math\.(absf|ceil|copysign|floor|fma|round|roundeven|rsqrt|sqrt)")

# Numbers from the SPIR-V specification.
_EXECUTION_MODE, _LOCAL_SIZE, _CAPABILITY = 16, 17, 17
_WIDE_TYPES = {10: "f64", 11: "i64"}


@dataclass(frozen=True)
class Shader:
    code: bytes
    kernel: Kernel
    layout: flatten.Layout

    def encode(self, arguments: list[Argument], block: list[int]) -> dict[str, Any]:
        """flatten.py describes the buffers."""
        words, buffers = _indices(0, *block), []
        for argument in arguments:
            size, data = argument.parameter.itemsize, argument.sent
            if size < 4:
                data = np.frombuffer(data, f"i{size}").astype(np.int32).tobytes()
            if argument.parameter.rank is not None:
                words += _indices(argument.first, *argument.sizes, *argument.strides)
                buffers.append(data)
            else:
                words += _indices(*struct.unpack("q", data)) if argument.parameter.element == "index" else data

        code, wide_types = list(memoryview(self.code).cast("I")), []
        for opcode, at in _instructions(code):
            if opcode == _CAPABILITY and code[at] in _WIDE_TYPES:
                wide_types.append(_WIDE_TYPES[code[at]])
            # Vulkan takes the size of a block from the code, and the gpu dialect from the launch.
            if opcode == _EXECUTION_MODE and code[at + 1] == _LOCAL_SIZE:
                code[at + 2 : at + 5] = block
        return {
            "code": struct.pack(f"{len(code)}I", *code),
            "entry": ENTRY,
            "buffers": [words, *buffers],
            "shared": self.layout.shared,
            "wide_types": wide_types,
        }

    def decode(self, buffers: list[bytes]) -> list[bytes]:
        if status := struct.unpack_from("i", buffers[0])[0]:
            raise ExecutionError(self.layout.failures[status - 1])
        sizes = [parameter.itemsize for parameter in self.kernel.parameters if parameter.rank is not None]
        return [
            np.frombuffer(data, np.int32).astype(f"i{size}").tobytes() if size < 4 else data
            for data, size in zip(buffers[1:], sizes, strict=True)
        ]


def _indices(*values: int) -> bytes:
    for value in values:
        if not -(2**31) <= value < 2**31:
            raise ExecutionError(f"{value} does not fit an index, which has 32 bits on Vulkan. Use i64")
    return struct.pack(f"{len(values)}i", *values)


def _instructions(code: list[int]) -> Iterator[tuple[int, int]]:
    """The opcode of each, and where its operands start."""
    at = 5
    while at < len(code):
        yield code[at] & 0xFFFF, at + 1
        at += code[at] >> 16


def build(device: Lowering, kernels: list[Kernel], library: str) -> list[Shader]:
    for module, kernel in zip(children(device.module.body), kernels, strict=True):
        _check_types(module, kernel.place)
    device.rewrite("Spell out the functions that Vulkan lacks", functions.expand)
    device.passes("Kernels to loops", binaries.TO_LOOPS)
    layouts = [flatten.rewrite(module, device.origin) for module in children(device.module.body)]
    device.record("Pass kernels only flat buffers", f"{flatten.__name__}.rewrite")
    device.passes("Simplify the kernels", "canonicalize, cse")
    device.rewrite("Hold narrow integers in 32 bits", narrow.widen, device.origin)

    target = ir.Attribute.parse(_TARGET)
    device.module.operation.attributes["spirv.target_env"] = target
    device.passes("Kernels to SPIR-V", _SPIRV)
    # Upstream orders no kind of memory, which Vulkan forbids.
    for op in device.find("spirv.Atomic"):
        op.attributes["semantics"] = ir.Attribute.parse(_ORDER)
    # The conversion leaves each spirv.module before its gpu.module, and the serialiser wants it inside.
    for shader, module in zip(device.find("spirv.module"), device.find("gpu.module"), strict=True):
        body(module).append(shader)
        module.attributes["targets"] = ir.ArrayAttr.get([target])
    return [Shader(*parts) for parts in zip(binaries.serialise(device), kernels, layouts, strict=True)]


def _check_types(module: ir.Operation, where: str) -> None:
    """Upstream would compute other types in 32 bits, and misread their buffers."""
    for op in walk(module):
        for value in (*op.results, *(value for region in op.regions for block in region for value in block.arguments)):
            element = str(value.type.element_type if isinstance(value.type, ir.ShapedType) else value.type)
            if element not in _ELEMENTS:
                raise CompileError(f"{where}: Vulkan kernels have no {element}. Use one of {', '.join(_ELEMENTS)}")
            if element == "f64" and op.name.startswith("math.") and not _EXACT.fullmatch(op.name):
                raise CompileError(f"{where}: Vulkan has no '{op.name}' of f64. Use f32")
