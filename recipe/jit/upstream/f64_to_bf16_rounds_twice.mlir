// Fault: LLVM calls __truncdfbf2 for this cast, and the one in MLIR's runtime rounds to f32 first.
// Where: ExecutionEngine/Float16bits.cpp, __truncdfbf2
// Versions: 21, 22
// Shown by: --convert-arith-to-llvm
// Avoided by: mlir.jit.upstream.float_casts.spell_out
// Arguments: [257 + 2**-30]
// Right: 258
func.func @f(%x: f64) -> bf16 {
  %y = arith.truncf %x : f64 to bf16
  return %y : bf16
}
