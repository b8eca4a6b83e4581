// Fault: resize takes bf16 for an integer
// Where: TosaToLinalg.cpp, GenericResizeConverter
// Versions: 21
// Shown by: --pass-pipeline='builtin.module(func.func(tosa-to-linalg))'
// Avoided by: mlir.jit.frontend.tosa.sampling.resize
// Arguments: [[[[[1], [2]]]]]
// Right: [[[[1], [1.5], [2]]]]
func.func @f(%x: tensor<1x1x2x1xbf16>) -> tensor<1x1x3x1xbf16> {
  %scale = tosa.const_shape {values = dense<[1, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %none = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %r = tosa.resize %x, %scale, %none, %none {mode = "BILINEAR"}
    : (tensor<1x1x2x1xbf16>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x3x1xbf16>
  return %r : tensor<1x1x3x1xbf16>
}
