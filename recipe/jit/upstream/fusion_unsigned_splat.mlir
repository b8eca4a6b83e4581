// Fault: a splat of unsigned integers becomes a scalar constant that does not verify
// Where: ElementwiseOpFusion.cpp, FoldScalarOrSplatConstant
// Versions: 21
// Valid until: 21
// Shown by: --linalg-generalize-named-ops --linalg-fuse-elementwise-ops
// Avoided by: mlir.jit.upstream.fusion.hide_signed_constants
// Right: [[200, 200]]
func.func @f() -> tensor<1x2xui8> {
  %row = arith.constant dense<200> : tensor<2xui8>
  %empty = tensor.empty() : tensor<1x2xui8>
  %r = linalg.broadcast ins(%row : tensor<2xui8>) outs(%empty : tensor<1x2xui8>) dimensions = [0]
  return %r : tensor<1x2xui8>
}
