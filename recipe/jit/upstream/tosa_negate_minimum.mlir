// Fault: negate wraps the lowest i8 if its zero points are 0, where the specification saturates
// Where: TosaToLinalg.cpp, createLinalgBodyCalculationForElementwiseOp
// Versions: 21
// Shown by: --pass-pipeline='builtin.module(func.func(tosa-to-linalg))'
// Avoided by: mlir.jit.frontend.tosa.quantized.negate
// Arguments: [[-128, 5]]
// Right: [127, -5]
func.func @f(%x: tensor<2xi8>) -> tensor<2xi8> {
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %r = tosa.negate %x, %zero, %zero : (tensor<2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2xi8>
  return %r : tensor<2xi8>
}
