// Fault: moving a reshape across a map crashes, since the map's body has no argument for its output
// Where: ElementwiseOpFusion.cpp, createExpandedGenericOp
// Versions: 21
// Shown by: --linalg-fuse-elementwise-ops
// Avoided by: mlir.jit.upstream.folds.spell_out_maps
// Arguments: [[-1, 2, -3, 4]]
// Right: [[1, 2], [3, 4]]
func.func @f(%x: tensor<4xi8>) -> tensor<2x2xi8> {
  %y = linalg.map { math.absi } ins(%x : tensor<4xi8>) outs(%x : tensor<4xi8>)
  %r = tensor.expand_shape %y [[0, 1]] output_shape [2, 2] : tensor<4xi8> into tensor<2x2xi8>
  return %r : tensor<2x2xi8>
}
