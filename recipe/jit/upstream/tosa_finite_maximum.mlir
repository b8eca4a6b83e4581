// Fault: a search for the largest or smallest float starts from a finite number
// Where: TosaToLinalg.cpp, createInitialValueForReduceOp
// Versions: 21, 22
// Shown by: --pass-pipeline='builtin.module(func.func(tosa-to-linalg))'
// Avoided by: mlir.jit.frontend.tosa.elementwise.extreme
// Arguments: [[-inf, -inf]]
// Right: [-inf]
func.func @f(%x: tensor<2xf16>) -> tensor<1xf16> {
  %r = tosa.reduce_max %x {axis = 0 : i32} : (tensor<2xf16>) -> tensor<1xf16>
  return %r : tensor<1xf16>
}
