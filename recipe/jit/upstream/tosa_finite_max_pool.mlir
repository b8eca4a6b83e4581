// Fault: max_pool2d starts from the lowest finite float
// Where: TosaToLinalgNamed.cpp, MaxPool2dConverter
// Versions: 21, 22
// Shown by: --pass-pipeline='builtin.module(func.func(tosa-to-linalg-named))'
// Avoided by: mlir.jit.frontend.tosa.windows.max_pool
// Arguments: [[[[[-inf], [-inf]]]]]
// Right: [[[[-inf]]]]
func.func @f(%x: tensor<1x1x2x1xf32>) -> tensor<1x1x1x1xf32> {
  %r = tosa.max_pool2d %x {kernel = array<i64: 1, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>}
    : (tensor<1x1x2x1xf32>) -> tensor<1x1x1x1xf32>
  return %r : tensor<1x1x1x1xf32>
}
