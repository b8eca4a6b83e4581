// Fault: math.expm1 becomes exp(x) - 1, which is 0 for a small x.
// Where: Conversion/MathToLLVM/MathToLLVM.cpp, ExpM1OpLowering
// Versions: 21, 22
// Shown by: --convert-math-to-llvm
// Avoided by: mlir.jit.upstream.math_ops.use_libm
// Arguments: [2**-14]
// Right: 2**-14
func.func @f(%x: f16) -> f16 {
  %y = math.expm1 %x : f16
  return %y : f16
}
