"""Installed as mlir/jit.py: makes the package in mlir/_jit/ the module `mlir.jit`.

Up to builds 21.1.8-102 and 22.1.8-100, mlir-python owned the files in mlir/jit/. pip installs a new dependency before
it removes the version that it upgrades, so it would delete any file that mlir-jit put in that folder.
"""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._jit import *  # noqa: F403
elif __name__ == "__main__":
    from mlir.jit.__main__ import main

    sys.exit(main())
else:
    spec = spec_from_file_location(__name__, Path(__file__).with_name("_jit") / "__init__.py")
    sys.modules[__name__] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules[__name__])
