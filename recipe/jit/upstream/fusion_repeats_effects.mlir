// Fault: a producer whose body writes to memory is fused, and also stays, so that it writes twice
// Where: ElementwiseOpFusion.cpp, areElementwiseOpsFusable
// Versions: 21, 22
// Shown by: --linalg-generalize-named-ops --linalg-fuse-elementwise-ops
// Avoided by: mlir.jit.upstream.fusion.keep_apart
// Arguments: [[1, 2], [0]]
// Right: ([0, 1], 3)
#same = affine_map<(i) -> (i)>
func.func @f(%x: tensor<2xi32>, %total: memref<1xi32>) -> (tensor<2xi32>, i32) {
  %zero = arith.constant 0 : index
  %before = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%x : tensor<2xi32>) outs(%x : tensor<2xi32>) {
  ^bb0(%new: i32, %unused: i32):
    %old = memref.atomic_rmw addi %new, %total[%zero] : (i32, memref<1xi32>) -> i32
    linalg.yield %old : i32
  } -> tensor<2xi32>
  %least = linalg.min ins(%before, %x : tensor<2xi32>, tensor<2xi32>) outs(%x : tensor<2xi32>) -> tensor<2xi32>
  %sum = memref.load %total[%zero] : memref<1xi32>
  return %least, %sum : tensor<2xi32>, i32
}
