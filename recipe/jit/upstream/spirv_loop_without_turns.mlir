// Fault: only the body of an scf.for stores its results, so they are undefined if it makes no turn.
// Where: lib/Conversion/SCFToSPIRV/SCFToSPIRV.cpp, ForOpConversion
// Versions: 21, 22
// Shown by: --convert-scf-to-spirv
// Avoided by: mlir.jit.upstream.device_arithmetic.set_loop_results
// Target: vulkan
// Arguments: [[0, 2], [5, 5]]
// Right: [5, 20]
#each = affine_map<(i) -> (i)>
func.func @f(%x: tensor<2xi32>, %y: tensor<2xi32>) -> tensor<2xi32> {
  %z = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      ins(%x : tensor<2xi32>) outs(%y : tensor<2xi32>) {
  ^bb0(%a: i32, %b: i32):
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    %r = scf.for %i = %c0 to %a step %c1 iter_args(%v = %b) -> i32 : i32 {
      %twice = arith.addi %v, %v : i32
      scf.yield %twice : i32
    }
    linalg.yield %r : i32
  } -> tensor<2xi32>
  return %z : tensor<2xi32>
}
