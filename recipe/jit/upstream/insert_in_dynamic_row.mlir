// Fault: an insertion into a dynamic row of a vector, or an extraction from one, is left unconverted
// Where: ConvertVectorToLLVM.cpp, VectorInsertOpConversion
// Versions: 21, 22
// Shown by: --convert-vector-to-llvm
// Avoided by: mlir.jit.upstream.choices.fix_rows
// Arguments: [1, 0, 9]
// Right: (2, 9)
func.func @f(%row: index, %column: index, %x: i32) -> (i32, i32) {
  %old = arith.constant dense<[[1, 2], [3, 4]]> : vector<2x2xi32>
  %new = vector.insert %x, %old[%row, %column] : i32 into vector<2x2xi32>
  %kept = vector.extract %new[%column, %row] : i32 from vector<2x2xi32>
  %changed = vector.extract %new[1, 0] : i32 from vector<2x2xi32>
  return %kept, %changed : i32, i32
}
