// Fault: arithmetic on i1 becomes an integer op of SPIR-V, which takes no booleans, so the pass fails.
// Where: lib/Conversion/ArithToSPIRV/ArithToSPIRV.cpp, ElementwiseArithOpPattern
// Versions: 21, 22
// Shown by: --convert-arith-to-spirv
// Avoided by: mlir.jit.upstream.device_arithmetic.widen_booleans
// Target: vulkan
// Arguments: [[True, True], [True, False]]
// Right: [False, True]
#each = affine_map<(i) -> (i)>
func.func @f(%x: tensor<2xi1>, %y: tensor<2xi1>) -> tensor<2xi1> {
  %z = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      ins(%x : tensor<2xi1>) outs(%y : tensor<2xi1>) {
  ^bb0(%a: i1, %b: i1):
    %r = arith.addi %a, %b : i1
    linalg.yield %r : i1
  } -> tensor<2xi1>
  return %z : tensor<2xi1>
}
