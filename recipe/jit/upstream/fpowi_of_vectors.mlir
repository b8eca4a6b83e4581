// Fault: math.fpowi of vectors becomes llvm.intr.powi, whose exponent must be a scalar.
// Where: Conversion/MathToLLVM/MathToLLVM.cpp, FPowIOpLowering
// Versions: 21, 22
// Shown by: --convert-math-to-llvm
// Avoided by: mlir.jit.upstream.math_ops.use_libm
// Arguments: [2.0, 3]
// Right: 8
func.func @f(%x: f32, %n: i32) -> f32 {
  %xs = vector.broadcast %x : f32 to vector<2xf32>
  %ns = vector.broadcast %n : i32 to vector<2xi32>
  %ys = math.fpowi %xs, %ns : vector<2xf32>, vector<2xi32>
  %y = vector.extract %ys[0] : f32 from vector<2xf32>
  return %y : f32
}
