#!/usr/bin/env bash
set -euo pipefail

cmake -S tests/mlir -B build -G Ninja -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_CXX_FLAGS="-O0 -DNDEBUG"
cmake --build build
build/jit
mlir-linkcheck --strict build/jit
