#!/usr/bin/env bash
set -euo pipefail

# shellcheck disable=SC2086 # each variable holds several flags
$CC $CFLAGS tests/libmlir-c/jit.c $LDFLAGS -lMLIR-C -o program
./program

# The C API is a thin layer: with MLIR inside, it would be near 90 MB.
test "$(wc -c <"$PREFIX/lib/libMLIR-C$SHLIB_EXT")" -lt 2000000
