// Fault: verifying an op whose zero point is a dense_resource crashes
// Where: TosaOps.cpp, getZeroPoint
// Versions: 21, 22
// Shown by: --verify-each
// Avoided by: mlir.jit.importers.spelling.respell
// Arguments: [[1, 2]]
// Right: [5, 4]
func.func @f(%x: tensor<2xi8>) -> tensor<2xi8> {
  %k = "tosa.const"() {values = dense_resource<k> : tensor<1xi8>} : () -> tensor<1xi8>
  %r = tosa.negate %x, %k, %k : (tensor<2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2xi8>
  return %r : tensor<2xi8>
}
{-# dialect_resources: {builtin: {k: "0x0400000003"}} #-}
