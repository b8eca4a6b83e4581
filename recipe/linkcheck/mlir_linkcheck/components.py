"""The parts of LLVM and MLIR that a process must hold only once, and how to recognise them."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Component:
    key: str
    title: str
    library: str
    # Messages that only this code prints. Unlike symbols, they survive stripping and hiding.
    markers: tuple[bytes, ...]
    # Exported by a copy that other files can bind to.
    symbol: str

    def is_library(self, name: str) -> bool:
        """Whether the file `name` is the shared library that should hold the only copy."""
        return re.match(rf"{self.library}(\.|-\d)", name.rpartition("/")[2]) is not None


LLVM = Component(
    "llvm",
    "LLVM's option registry",
    "libLLVM",
    (b"' registered more than once!",),
    "_ZN4llvm2cl6Option11addArgumentEv",
)
MLIR = Component(
    "mlir",
    "MLIR",
    "libMLIR",
    (b"does not dominate this use", b"a dialect with namespace '"),
    "_ZN4mlir11MLIRContextD1Ev",
)
ENGINE = Component(
    "execution-engine",
    "MLIR's execution engine",
    "libMLIRExecutionEngineShared",
    (b"looked up function is null",),
    "_ZN4mlir15ExecutionEngineD1Ev",
)
C_API = Component(
    "c-api",
    "MLIR's C API",
    "libMLIR-C",
    (b"type inference was requested for the operation ",),
    "mlirContextCreate",
)
COMPONENTS = (LLVM, MLIR, ENGINE, C_API)
