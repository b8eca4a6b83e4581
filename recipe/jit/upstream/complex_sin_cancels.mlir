// Fault: complex.sin takes sinh(y) for (exp(y) - 1 / exp(y)) / 2, which is 0 for a small y.
// Where: Conversion/ComplexToStandard/ComplexToStandard.cpp, TrigonometricOpConversion
// Versions: 21, 22
// Shown by: --convert-complex-to-standard
// Avoided by: mlir.jit.upstream.complex_ops.spell_out
// Arguments: [1e-10j]
// Right: 1e-10
func.func @f(%z: complex<f32>) -> f32 {
  %sine = complex.sin %z : complex<f32>
  %imaginary = complex.im %sine : complex<f32>
  return %imaginary : f32
}
