#!/usr/bin/env bash
# JIT code calls into each runtime library, loaded alone.
set -euo pipefail

# Without an -O flag, mlir-runner does not lower the coroutines of async code.
expect() {
  local library=$1 wanted=$2 got
  got=$(mlir-opt "tests/libmlir-runtime/$library.mlir" --async-to-async-runtime --async-runtime-ref-counting \
    --convert-async-to-llvm --convert-to-llvm --reconcile-unrealized-casts |
    mlir-runner -O0 --entry-point-result=i32 --shared-libs="libmlir_$library$SHLIB_EXT" | paste -s -d' ' -)
  echo "$library: $got"
  [[ $got == "$wanted" ]]
}

expect float16_utils "2.5 0"
expect c_runner_utils "42 0"
expect runner_utils "1"
expect async_runtime "49"
