"""Calls the runtime's C functions, with kernels in SPIR-V assembly. It does not load MLIR."""

import ctypes
import subprocess
import sys
from pathlib import Path

import numpy as np

(RUNTIME,) = Path(sys.prefix, "lib").glob("libmlir_vulkan_runtime.so.*")
_DOUBLE = """
OpCapability Shader
{declarations}
OpExtension "SPV_KHR_storage_buffer_storage_class"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "double" %id
OpExecutionMode %main LocalSize {block} 1 1
OpDecorate %id BuiltIn GlobalInvocationId
OpDecorate %array ArrayStride {size}
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %in DescriptorSet 0  OpDecorate %in Binding 0
OpDecorate %out DescriptorSet 0  OpDecorate %out Binding 1
%void = OpTypeVoid  %action = OpTypeFunction %void
%index = OpTypeInt 32 0  %zero = OpConstant %index 0  %indices = OpTypeVector %index 3
%element = {element}  %array = OpTypeRuntimeArray %element  %block = OpTypeStruct %array
%to_indices = OpTypePointer Input %indices  %id = OpVariable %to_indices Input
%to_element = OpTypePointer StorageBuffer %element  %to_block = OpTypePointer StorageBuffer %block
%in = OpVariable %to_block StorageBuffer  %out = OpVariable %to_block StorageBuffer
%main = OpFunction %void None %action  %start = OpLabel
%ids = OpLoad %indices %id  %i = OpCompositeExtract %index %ids 0
%from = OpAccessChain %to_element %in %zero %i  %x = OpLoad %element %from
%y = {add} %element %x %x
%to = OpAccessChain %to_element %out %zero %i  OpStore %to %y
OpReturn  OpFunctionEnd
"""
_NARROW = 'OpCapability StorageBuffer{0}BitAccess  OpExtension "SPV_KHR_{0}bit_storage"'


def double(dtype="int32", block=1, version="1.0"):
    """A kernel that stores twice each element of its first buffer in its second."""
    size, floating = np.dtype(dtype).itemsize, np.dtype(dtype).kind == "f"
    kind, bits = "Float" if floating else "Int", 8 * size
    text = _DOUBLE.format(
        declarations=f"OpCapability {kind}{bits} " * (bits != 32) + _NARROW.format(bits) * (bits < 32),
        element=f"OpType{kind} {bits} " + "1" * (not floating),
        add="OpFAdd" if floating else "OpIAdd",
        size=size,
        block=block,
    )
    command = Path(sys.prefix, "bin/spirv-as"), "--target-env", f"spv{version}", "-", "-o", "-"
    return subprocess.run(command, input=text.encode(), stdout=subprocess.PIPE, check=True).stdout


def call(name, *arguments, result=ctypes.c_void_p):
    function = getattr(ctypes.CDLL(RUNTIME), name)
    function.restype = result
    return function(*(ctypes.c_void_p(value) if isinstance(value, int) else value for value in arguments))


def launch(code, *arrays, grid=None, name=b"double", stream=None):
    """Gives the reason for a failure, or None."""
    module = call("mgpuModuleLoad", code, len(code))
    words = [ctypes.c_size_t(word) for array in arrays for word in (array.ctypes.data, array.nbytes)]
    pointers = (ctypes.c_void_p * len(words))(*map(ctypes.addressof, words))
    sizes = len(arrays[0]) if grid is None else grid, 1, 1, 1, 1, 1, 0
    call("mgpuBeginChecked")
    call("mgpuLaunchKernel", call("mgpuModuleGetFunction", module, name), *sizes, stream, pointers, None, len(words))
    failure = call("mgpuEndChecked", result=ctypes.c_char_p)
    call("mgpuModuleUnload", module)
    return failure and failure.decode()
