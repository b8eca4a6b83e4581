// Fault: a cast from a float to an unsigned integer is not lowered as unsigned
// Where: TosaToLinalg.cpp, createLinalgBodyCalculationForElementwiseOp
// Versions: 21, 22
// Shown by: --pass-pipeline='builtin.module(func.func(tosa-to-linalg))'
// Avoided by: mlir.jit.frontend.tosa.elementwise.cast
// Arguments: [[200, -3]]
// Right: [200, 0]
func.func @f(%x: tensor<2xf32>) -> tensor<2xui8> {
  %r = tosa.cast %x : (tensor<2xf32>) -> tensor<2xui8>
  return %r : tensor<2xui8>
}
