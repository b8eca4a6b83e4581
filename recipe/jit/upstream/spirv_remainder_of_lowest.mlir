// Fault: the remainder is negated only if the dividend differs from its absolute value, which the lowest integer does not.
// Where: lib/Conversion/ArithToSPIRV/ArithToSPIRV.cpp, emulateSignedRemainder
// Versions: 21, 22
// Shown by: --convert-arith-to-spirv
// Avoided by: mlir.jit.upstream.device_arithmetic.remainder
// Target: vulkan
// Arguments: [[-2147483648], [3]]
// Right: [-2]
#each = affine_map<(i) -> (i)>
func.func @f(%x: tensor<1xi32>, %y: tensor<1xi32>) -> tensor<1xi32> {
  %z = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      ins(%x : tensor<1xi32>) outs(%y : tensor<1xi32>) {
  ^bb0(%a: i32, %b: i32):
    %r = arith.remsi %a, %b : i32
    linalg.yield %r : i32
  } -> tensor<1xi32>
  return %z : tensor<1xi32>
}
