"""What the wheels call their libraries and symbol versions, so that no other LLVM or MLIR can stand in."""

import re

CXX_SUPPORT, ZSTD = "libmlir-cxx.so", "libzstd-w.so"
OF_DRIVERS = "libcuda.so.1", "libvulkan.so.1"
VERSION = re.compile(r"(?:LLVM|MLIR)_\d+w")
CORE = re.compile(r"lib(?:LLVM|MLIR|MLIR-C|MLIRExecutionEngineShared)-(\d+)w\.so")
# Those of the runtime libraries, which mlir-python has in mlir/_mlir_libs. Every other library is in mlir/lib.
FORWARDER = re.compile(r"libmlir_\w+\.so")
_RENAMED = (
    (re.compile(r"\b(lib(?:LLVM|MLIR|MLIR-C|MLIRExecutionEngineShared))\.so\.(\d+)\.\d+\b"), r"\1-\2w.so"),
    (re.compile(r"^((?:LLVM|MLIR)_\d+)\.\d+$"), r"\1w"),
)
_OWNERS = (
    (re.compile(r"libmlir_(cuda|vulkan)_runtime\.so\.[\d.]+"), r"mlir-\1-runtime"),
    (re.compile(rf"lib[\w-]+-mlir_python_conda\.so|{FORWARDER.pattern}"), "mlir-python"),
    (re.compile(rf"{CORE.pattern}|libmlir_\w+\.so\.[\d.]+|{CXX_SUPPORT}|{ZSTD}"), "mlir-libs"),
)


def in_wheels(text: str) -> str:
    """libMLIR.so.21.1 is libMLIR-21w.so, and the symbol version MLIR_21.1 is MLIR_21w. No name gets longer."""
    for pattern, replacement in _RENAMED:
        text = pattern.sub(replacement, text)
    return text


def owner(library: str) -> str | None:
    """The wheel of ours that has `library`."""
    return next((found.expand(wheel) for pattern, wheel in _OWNERS if (found := pattern.fullmatch(library))), None)
