// Fault: a transposed convolution with a dynamic size is left as it is, and nothing else lowers it
// Where: TosaDecomposeTransposeConv.cpp, TransposeConvStridedConverter
// Versions: 21, 22
// Shown by: --tosa-optional-decompositions
// Avoided by: mlir.jit.frontend.tosa.transposed.convolution
// Arguments: [[[[[5], [2]]]], [[[[3]]]], [1]]
// Right: [[[[16], [1], [7]]]]
func.func @f(%x: tensor<1x1x?x1xf32>, %w: tensor<1x1x1x1xf32>, %bias: tensor<1xf32>) -> tensor<1x1x?x1xf32> {
  %x_zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %w_zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %r = tosa.transpose_conv2d %x, %w, %bias, %x_zero, %w_zero
    {out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>, acc_type = f32}
    : (tensor<1x1x?x1xf32>, tensor<1x1x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x?x1xf32>
  return %r : tensor<1x1x?x1xf32>
}
