#!/usr/bin/env bash
set -euo pipefail

mlir-opt tests/common/squares.mlir --convert-scf-to-cf --convert-to-llvm | tee lowered.mlir |
  mlir-runner -e squares --entry-point-result=i32 | grep -x 285
mlir-translate --mlir-to-llvmir lowered.mlir | grep 'define i32 @squares'

# The PDLL tools link TableGen's archive beside libLLVM.
echo 'Pattern => erase op<test.unused>;' | mlir-pdll -x mlir | grep 'erase %'

if mlir-runner lowered.mlir -e squares --entry-point-result=i32 --shared-libs=libabsent.so 2>errors.txt; then
  echo "a missing shared library was accepted" >&2
  exit 1
fi
grep libabsent.so errors.txt
