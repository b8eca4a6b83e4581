// Fault: a producer that reads its outs is fused into a larger nest, where it accumulates again on every turn
// Where: ElementwiseOpFusion.cpp, areElementwiseOpsFusable
// Versions: 21, 22
// Shown by: --linalg-generalize-named-ops --linalg-fuse-elementwise-ops
// Avoided by: mlir.jit.upstream.fusion.keep_apart
// Arguments: [[1, 2], [5, 7], [[0, 0], [0, 0]]]
// Right: [[6, 9], [6, 9]]
#same = affine_map<(i) -> (i)>
func.func @f(%step: tensor<2xi32>, %start: tensor<2xi32>, %out: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %row = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%step : tensor<2xi32>) outs(%start : tensor<2xi32>) {
  ^bb0(%new: i32, %old: i32):
    %sum = arith.addi %new, %old : i32
    linalg.yield %sum : i32
  } -> tensor<2xi32>
  %rows = linalg.broadcast ins(%row : tensor<2xi32>) outs(%out : tensor<2x2xi32>) dimensions = [0]
  return %rows : tensor<2x2xi32>
}
