// Fault: a pack with a dynamic tile has no lowering
// Where: Linalg/Transforms/Transforms.cpp, lowerPack
// Versions: 21
// Shown by: --transform-interpreter
// Avoided by: mlir.jit.upstream.packs.decompose
// Arguments: [[1, 2, 3], 2, 2]
// Right: [[1, 2], [3, 9]]
func.func @f(%x: tensor<?xf32>, %rows: index, %tile: index) -> tensor<?x?xf32> {
  %nine = arith.constant 9.0 : f32
  %e = tensor.empty(%rows, %tile) : tensor<?x?xf32>
  %r = linalg.pack %x padding_value(%nine : f32) inner_dims_pos = [0] inner_tiles = [%tile] into %e
    : tensor<?xf32> -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %p = transform.structured.match ops{["linalg.pack"]} in %root : (!transform.any_op) -> !transform.op<"linalg.pack">
    transform.structured.lower_pack %p : (!transform.op<"linalg.pack">)
      -> (!transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">, !transform.op<"linalg.transpose">)
    transform.yield
  }
}
