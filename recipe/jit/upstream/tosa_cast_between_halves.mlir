// Fault: a cast between f16 and bf16 becomes an invalid arith.truncf
// Where: TosaToLinalg.cpp, createLinalgBodyCalculationForElementwiseOp
// Versions: 21, 22
// Shown by: --pass-pipeline='builtin.module(func.func(tosa-to-linalg))'
// Avoided by: mlir.jit.frontend.tosa.scalars.Scalar.to
// Arguments: [[1.5, 257]]
// Right: [1.5, 256]
func.func @f(%x: tensor<2xf16>) -> tensor<2xbf16> {
  %r = tosa.cast %x : (tensor<2xf16>) -> tensor<2xbf16>
  return %r : tensor<2xbf16>
}
