// Fault: the lowering adds 1 to the dividend on a path that it does not take, and so divides the least number by -1.
// Where: mlir/lib/Conversion/IndexToLLVM/IndexToLLVM.cpp, ConvertIndexCeilDivS and ConvertIndexFloorDivS
// Versions: 21, 22
// Shown by: --convert-index-to-llvm
// Avoided by: mlir.jit.upstream.index_ops.round_with_arith
// Arguments: [9223372036854775807, -1]
// Right: -9223372036854775807
func.func @f(%a: index, %b: index) -> index {
  %quotient = index.ceildivs %a, %b
  return %quotient : index
}
