// Fault: a constant true is cast to -1
// Where: TosaCanonicalizations.cpp, CastOp::fold
// Versions: 21, 22
// Shown by: --canonicalize
// Avoided by: mlir.jit.frontend.tosa.lower
// Right: [1, 1]
func.func @f() -> tensor<2xf32> {
  %k = "tosa.const"() {values = dense<true> : tensor<2xi1>} : () -> tensor<2xi1>
  %r = tosa.cast %k : (tensor<2xi1>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
