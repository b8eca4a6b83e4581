// Fault: the condition of cond_if is read as if it had rank 0
// Where: TosaToSCF.cpp, IfOpConverter
// Versions: 21, 22
// Shown by: --tosa-to-scf
// Avoided by: mlir.jit.frontend.tosa.control.branch
// Arguments: [[False], [1, 2], [3, 4]]
// Right: [3, 4]
func.func @f(%c: tensor<1xi1>, %x: tensor<2xi32>, %y: tensor<2xi32>) -> tensor<2xi32> {
  %r = "tosa.cond_if"(%c, %x, %y) ({
  ^bb0(%a: tensor<2xi32>, %b: tensor<2xi32>):
    tosa.yield %a : tensor<2xi32>
  }, {
  ^bb0(%a: tensor<2xi32>, %b: tensor<2xi32>):
    tosa.yield %b : tensor<2xi32>
  })
    : (tensor<1xi1>, tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  return %r : tensor<2xi32>
}
