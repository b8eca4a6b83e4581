"""Which files have to do with LLVM, and which only share a prefix with it."""

import os

from mlir_linkcheck.loader import Closure
from mlir_linkcheck.scope import Scope


def of_llvm(name: str | os.PathLike[str]) -> bool:
    """Whether a file is LLVM's or MLIR's by its name. MLIR's runtime libraries show it in no other way."""
    return any(word in os.path.basename(name).lower() for word in ("llvm", "mlir"))


def is_bystander(scope: Scope, closure: Closure) -> bool:
    """Whether the file that loads `closure` was not asked about, and neither is, holds nor loads LLVM or MLIR.

    Packages ship parts for libraries that a machine may never have, as Python's Tk needs X11.
    """
    return (
        scope.installed
        and not any(file.holds or of_llvm(file.path) for file in closure.chains)
        and not any(of_llvm(name) for _, name in closure.missing)
    )
