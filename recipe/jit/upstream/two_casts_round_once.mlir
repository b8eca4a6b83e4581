// Fault: arith.sitofp and then arith.truncf become one cast, which can round the other way.
// Where: Dialect/Arith/IR/ArithCanonicalization.td, TruncFSIToFPToSIToFP and TruncFUIToFPToUIToFP
// Versions: 21, 22
// Shown by: --canonicalize
// Avoided by: mlir.jit.upstream.float_casts.spell_out
// Arguments: [2**60 + 2**36 + 1]
// Right: 0
func.func @f(%n: i64) -> f32 {
  %wide = arith.sitofp %n : i64 to f64
  %narrow = arith.truncf %wide : f64 to f32
  %power = arith.constant 1152921504606846976.0 : f32
  %excess = arith.subf %narrow, %power : f32
  return %excess : f32
}
