// RUN: fixed-opt %s --lower-fixed | FileCheck %s
// RUN: mlir-opt %s --load-dialect-plugin=%plugin --pass-pipeline='builtin.module(lower-fixed)' | FileCheck %s

// CHECK-LABEL: func.func @square(%{{.*}}: i32) -> i32
func.func @square(%x: !fixed.number<8>) -> !fixed.number<8> {
  // CHECK-DAG: %[[BITS:.*]] = arith.constant 8 : i64
  // CHECK-DAG: %[[WIDE:.*]] = arith.muli
  // CHECK: arith.shrsi %[[WIDE]], %[[BITS]]
  %y = fixed.mul %x, %x : !fixed.number<8>
  return %y : !fixed.number<8>
}
