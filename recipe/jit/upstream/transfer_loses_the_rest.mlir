// Fault: bufferization takes a write for the whole tensor though it has a mask operand, fewer axes or other axes.
// Where: mlir/lib/Dialect/Vector/Transforms/BufferizableOpInterfaceImpl.cpp, TransferWriteOpInterface
// Versions: 21, 22
// Shown by: --one-shot-bufferize
// Avoided by: mlir.jit.upstream.partial_writes.protect_transfers
// Arguments: [[[1, 2], [3, 4]]]
// Right: [[7, 7], [3, 4]]
func.func @f(%x: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %zero = arith.constant 0 : index
  %row = arith.constant dense<7> : vector<2xi32>
  %y = vector.transfer_write %row, %x[%zero, %zero] : vector<2xi32>, tensor<2x2xi32>
  return %y : tensor<2x2xi32>
}
