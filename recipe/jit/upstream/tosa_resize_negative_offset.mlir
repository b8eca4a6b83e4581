// Fault: a position before the first pixel is truncated, where the specification floors it
// Where: TosaToLinalg.cpp, GenericResizeConverter
// Versions: 21, 22
// Shown by: --pass-pipeline='builtin.module(func.func(tosa-to-linalg))'
// Avoided by: mlir.jit.frontend.tosa.sampling.resize
// Arguments: [[[[[0], [8]]]]]
// Right: [[[[0], [8], [24]]]]
func.func @f(%x: tensor<1x1x2x1xi8>) -> tensor<1x1x3x1xi32> {
  %scale = tosa.const_shape {values = dense<[1, 1, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[0, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[0, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %r = tosa.resize %x, %scale, %offset, %border {mode = "BILINEAR"}
    : (tensor<1x1x2x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x3x1xi32>
  return %r : tensor<1x1x3x1xi32>
}
