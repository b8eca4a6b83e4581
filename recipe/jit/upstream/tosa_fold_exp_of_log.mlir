// Fault: exp of log is folded to its operand, which may be negative
// Where: TosaCanonicalizations.cpp, ExpOp::fold
// Versions: 21
// Shown by: --canonicalize
// Avoided by: mlir.jit.frontend.tosa.lower
// Arguments: [[-2, 1]]
// Right: [nan, 1]
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %log = tosa.log %x : (tensor<2xf32>) -> tensor<2xf32>
  %r = tosa.exp %log : (tensor<2xf32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
