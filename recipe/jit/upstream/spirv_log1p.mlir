// Fault: log1p becomes log(1 + x), which loses every digit of a small x.
// Where: lib/Conversion/MathToSPIRV/MathToSPIRV.cpp, Log1pOpPattern
// Versions: 21, 22
// Shown by: --convert-math-to-spirv
// Avoided by: mlir.jit.formulas.exponential.log1p
// Target: vulkan
// Arguments: [[1e-10], [0]]
// Right: [1e-10]
#each = affine_map<(i) -> (i)>
func.func @f(%x: tensor<1xf32>, %y: tensor<1xf32>) -> tensor<1xf32> {
  %z = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      ins(%x : tensor<1xf32>) outs(%y : tensor<1xf32>) {
  ^bb0(%a: f32, %b: f32):
    %r = math.log1p %a : f32
    linalg.yield %r : f32
  } -> tensor<1xf32>
  return %z : tensor<1xf32>
}
