// Fault: moving a collapse_shape below a pad whose value is computed crashes
// Where: ElementwiseOpFusion.cpp, FoldPadWithProducerReshapeOpByExpansion
// Versions: 21
// Shown by: --linalg-fuse-elementwise-ops
// Avoided by: mlir.jit.upstream.fusion.keep_apart
// Arguments: [[[[5], [6]]]]
// Right: [[5, 6], [0, 1]]
func.func @f(%x: tensor<1x2x1xi64>) -> tensor<2x2xi64> {
  %row = tensor.collapse_shape %x [[0], [1, 2]] : tensor<1x2x1xi64> into tensor<1x2xi64>
  %padded = tensor.pad %row low[0, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    %column = arith.index_cast %j : index to i64
    tensor.yield %column : i64
  } : tensor<1x2xi64> to tensor<2x2xi64>
  %r = math.absi %padded : tensor<2x2xi64>
  return %r : tensor<2x2xi64>
}
