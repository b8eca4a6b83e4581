// Fault: a padded 1x1 depthwise convolution of i8 gets a pad constant of the wrong type
// Where: TosaDecomposeDepthwise.cpp, DepthwiseConv2DIsMul
// Versions: 21, 22
// Shown by: --tosa-optional-decompositions
// Avoided by: mlir.jit.frontend.tosa.contractions.depthwise
// Arguments: [[[[[2]]]], [[[[3]]]], [1]]
// Right: [[[[1], [7]]]]
func.func @f(%x: tensor<1x1x1x1xi8>, %w: tensor<1x1x1x1xi8>, %bias: tensor<1xi32>) -> tensor<1x1x2x1xi32> {
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %r = tosa.depthwise_conv2d %x, %w, %bias, %zero, %zero
    {pad = array<i64: 0, 0, 1, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, acc_type = i32}
    : (tensor<1x1x1x1xi8>, tensor<1x1x1x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x2x1xi32>
  return %r : tensor<1x1x2x1xi32>
}
