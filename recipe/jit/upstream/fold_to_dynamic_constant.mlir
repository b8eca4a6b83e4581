// Fault: x xor x is folded to a constant of a dynamic shape
// Where: ArithOps.cpp, XOrIOp::fold
// Versions: 21
// Shown by: --convert-elementwise-to-linalg
// Avoided by: mlir.jit.upstream.dynamic_folds.to_linalg
// Arguments: [[1, 2]]
// Right: ([0, 0], [0, 0], [True, True])
func.func @f(%x: tensor<?xi8>) -> (tensor<?xi8>, tensor<?xi8>, tensor<?xi1>) {
  %r = arith.xori %x, %x : tensor<?xi8>
  %s = arith.subi %x, %x : tensor<?xi8>
  %t = arith.cmpi eq, %x, %x : tensor<?xi8>
  return %r, %s, %t : tensor<?xi8>, tensor<?xi8>, tensor<?xi1>
}
