// Fault: folding an operand of a rank-reducing slice drops its first unit axis, though its type keeps that one
// Where: TensorOps.cpp, inferCanonicalRankReducedResultType
// Versions: 21, 22
// Shown by: --canonicalize
// Avoided by: mlir.jit.upstream.unit_axes.spell_out
// Arguments: [[[[1], [2], [3]]]]
// Right: [[2, 3]]
func.func @f(%x: tensor<1x3x1xi32>) -> tensor<1x?xi32> {
  %two = arith.constant 2 : index
  %r = tensor.extract_slice %x[0, 1, 0] [1, %two, 1] [1, 1, 1] : tensor<1x3x1xi32> to tensor<1x?xi32>
  return %r : tensor<1x?xi32>
}
