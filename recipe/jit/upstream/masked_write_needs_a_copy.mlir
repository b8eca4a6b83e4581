// Fault: bufferization refuses a masked write into a tensor that must be copied first.
// Where: mlir/lib/Dialect/Vector/Transforms/BufferizableOpInterfaceImpl.cpp, MaskOpInterface::resolveConflicts
// Versions: 21, 22
// Shown by: --one-shot-bufferize
// Avoided by: mlir.jit.frontend.restating.restate
// Arguments: [[1, 2]]
// Right: [7, 2]
func.func @f(%x: tensor<2xi32>) -> tensor<2xi32> {
  %zero = arith.constant 0 : index
  %v = arith.constant dense<7> : vector<2xi32>
  %mask = vector.constant_mask [1] : vector<2xi1>
  %y = vector.mask %mask { vector.transfer_write %v, %x[%zero] : vector<2xi32>, tensor<2xi32> }
    : vector<2xi1> -> tensor<2xi32>
  return %y : tensor<2xi32>
}
