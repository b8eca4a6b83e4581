// Fault: a collapse of a dynamic size with a static 0 is bufferized to an op that does not verify
// Where: MemRefOps.cpp, CollapseShapeOp's builder
// Versions: 21
// Shown by: --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"
// Avoided by: mlir.jit.upstream.empty_reshapes.allocate
// Arguments: [[[], []]]
// Right: []
func.func @f(%x: tensor<?x0xf32>) -> tensor<?xf32> {
  %r = tensor.collapse_shape %x [[0, 1]] : tensor<?x0xf32> into tensor<?xf32>
  return %r : tensor<?xf32>
}
