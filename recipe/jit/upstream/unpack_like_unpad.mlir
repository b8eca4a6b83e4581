// Fault: an unpack whose outer sizes are all 1 becomes a slice of the wrong axes
// Where: Linalg/Transforms/Transforms.cpp, lowerUnPack
// Versions: 21
// Shown by: --transform-interpreter
// Avoided by: mlir.jit.upstream.packs.decompose
// Arguments: [[[[1, 2, 3, 4]]]]
// Right: [[1], [2], [3]]
func.func @f(%x: tensor<1x1x4xf32>) -> tensor<3x1xf32> {
  %e = tensor.empty() : tensor<3x1xf32>
  %r = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [4] into %e : tensor<1x1x4xf32> -> tensor<3x1xf32>
  return %r : tensor<3x1xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %u = transform.structured.match ops{["linalg.unpack"]} in %root : (!transform.any_op) -> !transform.op<"linalg.unpack">
    transform.structured.lower_unpack %u : (!transform.op<"linalg.unpack">)
      -> (!transform.op<"tensor.empty">, !transform.op<"linalg.transpose">, !transform.op<"tensor.collapse_shape">,
          !transform.op<"tensor.extract_slice">)
    transform.yield
  }
}
