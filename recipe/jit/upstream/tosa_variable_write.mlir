// Fault: a store to a variable is bufferized as a copy from a new, empty buffer if its value is used again
// Where: MLProgram's BufferizableOpInterfaceImpl.cpp, GlobalStoreOpInterface
// Versions: 21, 22
// Shown by: --tosa-to-mlprogram --one-shot-bufferize
// Avoided by: mlir.jit.upstream.variables.copy_stored
// Arguments: [[5, 6]]
// Right: ([5, 6], [5, 6])
tosa.variable @last = dense<0> : tensor<2xi32>
func.func @f(%x: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  tosa.variable_write @last, %x : tensor<2xi32>
  %r = tosa.variable_read @last : tensor<2xi32>
  return %r, %x : tensor<2xi32>, tensor<2xi32>
}
