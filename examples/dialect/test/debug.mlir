// REQUIRES: asserts
// RUN: fixed-opt %s --lower-fixed --debug-only=lower-fixed,dialect-conversion --mlir-pass-statistics 2>&1 | FileCheck %s

// CHECK: lowering fixed.from_float
// CHECK: Legalizing operation : 'fixed.from_float'
// CHECK: (S) 1 num-lowered
func.func @f(%x: f64) -> !fixed.number<8> {
  %y = fixed.from_float %x : !fixed.number<8>
  return %y : !fixed.number<8>
}
