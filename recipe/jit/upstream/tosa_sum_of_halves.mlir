// Fault: tosa.reduce_sum accumulates in its element type, so a sum of ones stops at 256 or 2048. 22 widens only bf16.
// Where: Conversion/TosaToLinalg/TosaToLinalg.cpp, reduceMatchAndRewriteHelper
// Versions: 21, 22
// Shown by: --pass-pipeline='builtin.module(func.func(tosa-to-linalg))'
// Avoided by: mlir.jit.frontend.precision.sums.of_halves
// Arguments: [[1] * 4096]
// Right: [4096]
func.func @f(%x: tensor<4096xf16>) -> tensor<1xf16> {
  %sum = tosa.reduce_sum %x {axis = 0 : i32} : (tensor<4096xf16>) -> tensor<1xf16>
  return %sum : tensor<1xf16>
}
