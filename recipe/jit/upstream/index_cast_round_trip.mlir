// Fault: a cast of an index to a narrower integer and back is folded to the index, which drops the truncation.
// Where: mlir/lib/Dialect/Arith/IR/ArithCanonicalization.td, IndexCastOfIndexCast and IndexCastUIOfIndexCastUI
// Versions: 21, 22
// Shown by: --canonicalize
// Avoided by: mlir.jit.upstream.index_ops.keep_truncations
// Arguments: [257]
// Right: 1
func.func @f(%x: index) -> index {
  %byte = arith.index_cast %x : index to i8
  %back = arith.index_cast %byte : i8 to index
  return %back : index
}
