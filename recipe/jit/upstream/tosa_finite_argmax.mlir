// Fault: argmax starts from the lowest finite float, which then cannot win
// Where: TosaToLinalg.cpp, createInitialValueForReduceOp
// Versions: 21, 22
// Shown by: --pass-pipeline='builtin.module(func.func(tosa-to-linalg))'
// Avoided by: mlir.jit.frontend.tosa.reductions.argmax
// Arguments: [[[-inf, -65504]]]
// Right: [1]
func.func @f(%x: tensor<1x2xf16>) -> tensor<1xi32> {
  %r = tosa.argmax %x {axis = 1 : i32} : (tensor<1x2xf16>) -> tensor<1xi32>
  return %r : tensor<1xi32>
}
