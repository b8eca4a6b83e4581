// Fault: an i8 is held in 32 bits, and a sum that outgrows 8 bits is not wrapped before its next use.
// Where: lib/Conversion/ArithToSPIRV/ArithToSPIRV.cpp, ElementwiseArithOpPattern
// Versions: 21, 22
// Shown by: --convert-arith-to-spirv
// Avoided by: mlir.jit.gpu.narrow.widen
// Target: vulkan
// Arguments: [[100], [100]]
// Right: [100]
#each = affine_map<(i) -> (i)>
func.func @f(%x: tensor<1xi8>, %y: tensor<1xi8>) -> tensor<1xi8> {
  %z = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      ins(%x : tensor<1xi8>) outs(%y : tensor<1xi8>) {
  ^bb0(%a: i8, %b: i8):
    %sum = arith.addi %a, %b : i8
    %r = arith.maxsi %sum, %b : i8
    linalg.yield %r : i8
  } -> tensor<1xi8>
  return %z : tensor<1xi8>
}
