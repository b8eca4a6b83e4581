// Fault: the initial value of an output is discarded if the body does not read it, though only a part is written
// Where: ElementwiseOpFusion.cpp, RemoveOutsDependency; Linalg's BufferizableOpInterfaceImpl.cpp, bufferizesToMemoryRead
// Versions: 21, 22
// Shown by: --linalg-fuse-elementwise-ops
// Avoided by: mlir.jit.upstream.partial_writes.protect
// Arguments: [[1, 2], [[5, 6], [7, 8]]]
// Right: [[1, 6], [7, 2]]
func.func @f(%diagonal: tensor<2xi32>, %matrix: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%diagonal : tensor<2xi32>) outs(%matrix : tensor<2x2xi32>) {
  ^bb0(%new: i32, %unused: i32):
    linalg.yield %new : i32
  } -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}
