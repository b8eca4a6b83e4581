// Fault: weights that are narrower than the input get a pad constant of the input's type
// Where: TosaDecomposeTransposeConv.cpp, TransposeConvStridedConverter
// Versions: 21, 22
// Shown by: --tosa-optional-decompositions
// Avoided by: mlir.jit.frontend.tosa.transposed.convolution
// Arguments: [[[[[300], [2]]]], [[[[3]]]], [1]]
// Right: [[[[901], [1], [7]]]]
func.func @f(%x: tensor<1x1x2x1xi16>, %w: tensor<1x1x1x1xi8>, %bias: tensor<1xi48>) -> tensor<1x1x3x1xi48> {
  %x_zero = "tosa.const"() {values = dense<0> : tensor<1xi16>} : () -> tensor<1xi16>
  %w_zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %r = tosa.transpose_conv2d %x, %w, %bias, %x_zero, %w_zero
    {out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>, acc_type = i48}
    : (tensor<1x1x2x1xi16>, tensor<1x1x1x1xi8>, tensor<1xi48>, tensor<1xi16>, tensor<1xi8>) -> tensor<1x1x3x1xi48>
  return %r : tensor<1x1x3x1xi48>
}
