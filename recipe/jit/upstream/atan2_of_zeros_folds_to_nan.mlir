// Fault: math.atan2 of two constant zeros folds to NaN. At run time it is 0 or pi, with a sign.
// Where: Dialect/Math/IR/MathOps.cpp, Atan2Op::fold
// Versions: 21, 22
// Shown by: --canonicalize
// Avoided by: mlir.jit.upstream.math_ops.avoid_origin
// Right: 0
func.func @f() -> f32 {
  %zero = arith.constant 0.0 : f32
  %angle = math.atan2 %zero, %zero : f32
  return %angle : f32
}
