// Fault: (a + b) - b and log(exp(a)) fold to a, with no fast-math flag.
// Where: Dialect/Complex/IR/ComplexOps.cpp, the folds of AddOp, SubOp, LogOp and ExpOp
// Versions: 21, 22
// Shown by: --canonicalize
// Avoided by: mlir.jit.upstream.complex_ops.spell_out
// Arguments: [1, 1e10]
// Right: 0
func.func @f(%a: complex<f32>, %b: complex<f32>) -> f32 {
  %sum = complex.add %a, %b : complex<f32>
  %difference = complex.sub %sum, %b : complex<f32>
  %real = complex.re %difference : complex<f32>
  return %real : f32
}
