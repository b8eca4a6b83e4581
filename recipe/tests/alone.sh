#!/usr/bin/env bash
# The package with nothing but its own dependencies: the checker and its Python
# are in a second environment.
set -euo pipefail

mlir-linkcheck "$PREFIX"
python tests/load.py "$PREFIX" "$PKG_NAME"
