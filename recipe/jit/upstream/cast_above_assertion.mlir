// Fault: a cast's static size is given to the op before it, which then runs past its arrays before an assertion can stop it
// Where: LinalgOps.cpp, FoldTensorCastConsumerOp
// Versions: 21
// Shown by: --convert-elementwise-to-linalg --canonicalize
// Avoided by: mlir.jit.frontend.checks.ordering.advance
// Arguments: [[-1, 2]]
// Right: [1, 2]
func.func @f(%x: tensor<?xf32>) -> tensor<2xf32> {
  %zero = arith.constant 0 : index
  %two = arith.constant 2 : index
  %y = math.absf %x : tensor<?xf32>
  %size = tensor.dim %x, %zero : tensor<?xf32>
  %fits = arith.cmpi eq, %size, %two : index
  cf.assert %fits, "two elements are needed"
  %r = tensor.cast %y : tensor<?xf32> to tensor<2xf32>
  return %r : tensor<2xf32>
}
