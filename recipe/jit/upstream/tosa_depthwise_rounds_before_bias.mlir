// Fault: tosa.depthwise_conv2d rounds its f32 accumulator to f16 before it adds the bias.
// Where: Conversion/TosaToLinalg/TosaToLinalgNamed.cpp, DepthwiseConvConverter
// Versions: 21, 22
// Shown by: --pass-pipeline='builtin.module(func.func(tosa-to-linalg-named))'
// Avoided by: mlir.jit.frontend.tosa.contractions.depthwise
// Arguments: [[[[[2048], [1]]]], [[[[1]], [[1]]]], [-2048]]
// Right: [[[[1]]]]
func.func @f(%x: tensor<1x1x2x1xf16>, %w: tensor<1x2x1x1xf16>, %bias: tensor<1xf16>) -> tensor<1x1x1x1xf16> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf16>} : () -> tensor<1xf16>
  %y = tosa.depthwise_conv2d %x, %w, %bias, %zero, %zero
    {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x1x2x1xf16>, tensor<1x2x1x1xf16>, tensor<1xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x1x1x1xf16>
  return %y : tensor<1x1x1x1xf16>
}
