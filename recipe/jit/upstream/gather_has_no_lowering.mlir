// Fault: no pass lowers or bufferizes `tensor.gather`, `tensor.scatter` or `tensor.bitcast`.
// Where: mlir/lib/Dialect/Tensor/Transforms/BufferizableOpInterfaceImpl.cpp, registerBufferizableOpInterfaceExternalModels
// Versions: 21, 22
// Shown by: --convert-tensor-to-linalg --one-shot-bufferize
// Avoided by: mlir.jit.frontend.restating.restate
// Arguments: [[5, 6, 7], [[2], [0]]]
// Right: [7, 5]
func.func @f(%x: tensor<3xi32>, %at: tensor<2x1xi32>) -> tensor<2xi32> {
  %y = tensor.gather %x[%at] gather_dims([0]) : (tensor<3xi32>, tensor<2x1xi32>) -> tensor<2xi32>
  return %y : tensor<2xi32>
}
