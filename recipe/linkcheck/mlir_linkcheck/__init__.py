"""Find second copies of LLVM and MLIR among files that one process would load."""

from mlir_linkcheck.check import check_imports, check_paths
from mlir_linkcheck.report import Finding, InputError, Report

__all__ = ["Finding", "InputError", "Report", "check_imports", "check_paths"]
