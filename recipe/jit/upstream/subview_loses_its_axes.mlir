// Fault: a slice that keeps one unit axis and drops another becomes a subview whose dropped axes cannot be found
// Where: MemRefOps.cpp, computeMemRefRankReductionMask
// Versions: 21, 22
// Shown by: --one-shot-bufferize=bufferize-function-boundaries --expand-strided-metadata
// Avoided by: mlir.jit.upstream.unit_axes.spell_out
// Arguments: [[[[1], [2], [3]]], 1]
// Right: [[1], [2], [3]]
func.func @f(%x: tensor<1x3x1xi32>, %step: index) -> tensor<3x1xi32> {
  %copy = bufferization.alloc_tensor() copy(%x) : tensor<1x3x1xi32>
  %r = tensor.extract_slice %copy[0, 0, 0] [1, 3, 1] [%step, %step, 2] : tensor<1x3x1xi32> to tensor<3x1xi32>
  return %r : tensor<3x1xi32>
}
