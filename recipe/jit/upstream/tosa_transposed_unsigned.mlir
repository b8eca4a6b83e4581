// Fault: a transposed convolution of ui8 becomes one of i8, so 200 is -56
// Where: TosaConvertIntegerTypeToSignless.cpp, ConvertGenericOpWithIntegerTensorType
// Versions: 21, 22
// Shown by: --tosa-convert-integer-type-to-signless
// Avoided by: mlir.jit.frontend.tosa.scalars.Scalar.to
// Arguments: [[[[[200]]]], [[[[1]]]], [0], [0]]
// Right: [[[[200]]]]
func.func @f(%x: tensor<1x1x1x1xui8>, %w: tensor<1x1x1x1xi8>, %bias: tensor<1xi32>, %x_zero: tensor<1xui8>)
    -> tensor<1x1x1x1xi32> {
  %w_zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %r = tosa.transpose_conv2d %x, %w, %bias, %x_zero, %w_zero
    {out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, acc_type = i32}
    : (tensor<1x1x1x1xui8>, tensor<1x1x1x1xi8>, tensor<1xi32>, tensor<1xui8>, tensor<1xi8>) -> tensor<1x1x1x1xi32>
  return %r : tensor<1x1x1x1xi32>
}
