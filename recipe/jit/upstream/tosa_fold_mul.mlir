// Fault: negative i8 constants are multiplied as if they were unsigned
// Where: TosaCanonicalizations.cpp, mulBinaryFolder
// Versions: 21, 22
// Shown by: --canonicalize
// Avoided by: mlir.jit.frontend.tosa.lower
// Right: [-6, -6]
func.func @f() -> tensor<2xi32> {
  %a = "tosa.const"() {values = dense<-2> : tensor<2xi8>} : () -> tensor<2xi8>
  %b = "tosa.const"() {values = dense<3> : tensor<2xi8>} : () -> tensor<2xi8>
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %r = tosa.mul %a, %b, %shift : (tensor<2xi8>, tensor<2xi8>, tensor<1xi8>) -> tensor<2xi32>
  return %r : tensor<2xi32>
}
