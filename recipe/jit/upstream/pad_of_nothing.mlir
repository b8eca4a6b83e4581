// Fault: the padding of an empty tensor becomes an insertion that does not verify
// Where: Linalg's Transforms.cpp, DecomposePadOpPattern
// Versions: 21, 22
// Shown by: --convert-tensor-to-linalg
// Avoided by: mlir.jit.upstream.empty_pads.generate
// Arguments: [[], 7]
// Right: [7, 7]
func.func @f(%nothing: tensor<0xi32>, %x: i32) -> tensor<2xi32> {
  %r = tensor.pad %nothing low[2] high[0] {
  ^bb0(%i: index):
    tensor.yield %x : i32
  } : tensor<0xi32> to tensor<2xi32>
  return %r : tensor<2xi32>
}
