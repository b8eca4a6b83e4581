// Fault: a nan_mode in MLIR 21's spelling is dropped without an error, so NaN propagates
// Where: TosaOps.cpp, parseWithEnumHandling
// Versions: 22
// Shown by: --mlir-print-op-generic
// Avoided by: mlir.jit.importers.spelling.respell
// Arguments: [[nan], [1]]
// Right: [1]
func.func @f(%x: tensor<1xf32>, %y: tensor<1xf32>) -> tensor<1xf32> {
  %r = tosa.maximum %x, %y {nan_mode = "IGNORE"} : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xf32>
  return %r : tensor<1xf32>
}
