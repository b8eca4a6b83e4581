// Fault: folding a slice of one element of a dense_resource crashes
// Where: TosaCanonicalizations.cpp, SliceOp::fold
// Versions: 21, 22
// Shown by: --canonicalize
// Avoided by: mlir.jit.frontend.tosa.lower
// Right: [9]
func.func @f() -> tensor<1xi32> {
  %k = "tosa.const"() {values = dense_resource<k> : tensor<2xi32>} : () -> tensor<2xi32>
  %one = tosa.const_shape {values = dense<[1]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %r = tosa.slice %k, %one, %one : (tensor<2xi32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<1xi32>
  return %r : tensor<1xi32>
}
{-# dialect_resources: {builtin: {k: "0x040000000700000009000000"}} #-}
