"""From linalg to a module in the LLVM dialect that has entry points."""
