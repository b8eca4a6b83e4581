// Fault: a product with a constant 0 is folded to 0, although the other factor may be infinite or NaN
// Where: TosaCanonicalizations.cpp, MulOp::fold
// Versions: 21, 22
// Shown by: --canonicalize
// Avoided by: mlir.jit.frontend.tosa.lower
// Arguments: [[inf, 2]]
// Right: [nan, 0]
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<2xf32>} : () -> tensor<2xf32>
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %r = tosa.mul %x, %zero, %shift : (tensor<2xf32>, tensor<2xf32>, tensor<1xi8>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
