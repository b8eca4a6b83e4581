#!/usr/bin/env bash
# The link line of Rust's mlir-sys, which chooses static mode where llvmdev's archives are: every libMLIR*.a, and then
# all of LLVM's. Its release for MLIR 21 adds -lMLIR.
set -euo pipefail

read -r -a llvm <<<"$(llvm-config --link-static --libs --system-libs | paste -s)"
$CC -c -I"$PREFIX/include" tests/mlir/both_apis.c
for linker in bfd lld; do
  for more in "" -lMLIR; do
    $CC -fuse-ld=$linker -L"$PREFIX/lib" -Wl,--as-needed,--gc-sections,-rpath,"$PREFIX/lib" -o both_apis \
      both_apis.o "$PREFIX"/lib/libMLIR*.a $more "${llvm[@]}" -lstdc++
    ./both_apis
    # The program has no copy of either, so the libraries' are the only ones.
    test "$(wc -c <both_apis)" -lt 1000000
  done
done
