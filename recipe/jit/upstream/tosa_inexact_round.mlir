// Fault: rescale with INEXACT_ROUND is refused
// Where: TosaToLinalg.cpp, RescaleConverter
// Versions: 21, 22
// Shown by: --pass-pipeline='builtin.module(func.func(tosa-to-linalg))'
// Avoided by: mlir.jit.frontend.tosa.quantized.rescale
// Arguments: [[8, -40]]
// Right: [2, -10]
func.func @f(%x: tensor<2xi8>) -> tensor<2xi8> {
  %factor = "tosa.const"() {values = dense<1073741824> : tensor<1xi32>} : () -> tensor<1xi32>
  %shift = "tosa.const"() {values = dense<32> : tensor<1xi8>} : () -> tensor<1xi8>
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %r = tosa.rescale %x, %factor, %shift, %zero, %zero {rounding_mode = "INEXACT_ROUND",
      scale32 = true, per_channel = false, input_unsigned = false, output_unsigned = false}
    : (tensor<2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2xi8>
  return %r : tensor<2xi8>
}
