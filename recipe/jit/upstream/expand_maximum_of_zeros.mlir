// Fault: the maximum of 0 and -0 becomes a comparison that takes them for equal, and gives the second.
// Where: lib/Dialect/Arith/Transforms/ExpandOps.cpp, MaximumMinimumFOpConverter
// Versions: 21, 22
// Shown by: --arith-expand
// Avoided by: mlir.jit.upstream.device_arithmetic.order_zeros
// Target: vulkan
// Arguments: [[0.0], [-0.0]]
// Right: [1.0]
#each = affine_map<(i) -> (i)>
func.func @f(%x: tensor<1xf32>, %y: tensor<1xf32>) -> tensor<1xf32> {
  %z = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      ins(%x : tensor<1xf32>) outs(%y : tensor<1xf32>) {
  ^bb0(%a: f32, %b: f32):
    %one = arith.constant 1.0 : f32
    %zero = arith.maximumf %a, %b : f32
    %r = math.copysign %one, %zero : f32
    linalg.yield %r : f32
  } -> tensor<1xf32>
  return %z : tensor<1xf32>
}
