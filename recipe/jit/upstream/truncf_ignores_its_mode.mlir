// Fault: The rounding mode of arith.truncf becomes that of a constrained intrinsic, which only assumes the mode.
// Where: Conversion/ArithToLLVM/ArithToLLVM.cpp, ConstrainedTruncFOpLowering
// Versions: 21, 22
// Shown by: --convert-arith-to-llvm
// Avoided by: mlir.jit.upstream.float_casts.spell_out
// Arguments: [2049.5]
// Right: 2048
func.func @f(%x: f32) -> f16 {
  %y = arith.truncf %x downward : f32 to f16
  return %y : f16
}
