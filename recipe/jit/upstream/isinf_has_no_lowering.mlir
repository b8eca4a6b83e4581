// Fault: math.isinf and math.isnormal are left as they are.
// Where: Conversion/MathToLLVM/MathToLLVM.cpp, populateMathToLLVMConversionPatterns
// Versions: 21, 22
// Shown by: --convert-math-to-llvm
// Avoided by: mlir.jit.upstream.math_ops.spell_out
// Arguments: [inf]
// Right: (True, False)
func.func @f(%x: f32) -> (i1, i1) {
  %infinite = math.isinf %x : f32
  %normal = math.isnormal %x : f32
  return %infinite, %normal : i1, i1
}
