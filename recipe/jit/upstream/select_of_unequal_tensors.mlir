// Fault: a select with a scalar condition becomes a loop over both tensors, whose dynamic sizes may differ.
// Where: mlir/lib/Dialect/Linalg/Transforms/ElementwiseToLinalg.cpp, ConvertAnyElementwiseMappableOpOnRankedTensors
// Versions: 22
// Shown by: --convert-elementwise-to-linalg
// Avoided by: mlir.jit.upstream.selects.branch
// Arguments: [False, [1, 2, 3], [4]]
// Right: [4]
func.func @f(%first: i1, %a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %chosen = arith.select %first, %a, %b : tensor<?xi32>
  return %chosen : tensor<?xi32>
}
