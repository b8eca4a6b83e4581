// Fault: avg_pool2d refuses a dynamic height or width
// Where: TosaToLinalgNamed.cpp, AvgPool2dConverter
// Versions: 21, 22
// Shown by: --pass-pipeline='builtin.module(func.func(tosa-to-linalg-named))'
// Avoided by: mlir.jit.frontend.tosa.windows.average_pool
// Arguments: [[[[[1], [2], [6]]]]]
// Right: [[[[1.5], [4]]]]
func.func @f(%x: tensor<1x1x?x1xf32>) -> tensor<1x1x?x1xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %r = tosa.avg_pool2d %x, %zero, %zero
    {kernel = array<i64: 1, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, acc_type = f32}
    : (tensor<1x1x?x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x?x1xf32>
  return %r : tensor<1x1x?x1xf32>
}
