// Fault: a select is folded to an operand that has not been broadcast
// Where: TosaCanonicalizations.cpp, SelectOp::fold
// Versions: 21
// Shown by: --canonicalize
// Avoided by: mlir.jit.frontend.tosa.lower
// Arguments: [[5], [1, 2]]
// Right: [5, 5]
func.func @f(%x: tensor<1xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  %yes = "tosa.const"() {values = dense<true> : tensor<2xi1>} : () -> tensor<2xi1>
  %r = tosa.select %yes, %x, %y : (tensor<2xi1>, tensor<1xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
