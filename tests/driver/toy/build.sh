#!/usr/bin/env bash
set -euo pipefail

echo "script one" | cat - mlir/CMakeLists.txt "$RECIPE_DIR/cmake/one.cmake" >"$PREFIX/result.txt"
mkdir -p "$MLIR_BUILD_CACHE"
echo compiled >>"$MLIR_BUILD_CACHE/count"
