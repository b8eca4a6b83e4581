// Fault: the bound of a mask is cut to 32 bits, so a transfer that starts far past the end reads memory there.
// Where: mlir/lib/Dialect/Vector/Transforms/VectorTransforms.cpp, buildVectorComparison
// Versions: 21, 22
// Shown by: --convert-vector-to-llvm
// Avoided by: mlir.jit.frontend.checks.vectors.transfer
// Arguments: [[1, 2, 3, 4], 1099511627776]
// Right: 0
func.func @f(%x: memref<?xi32>, %start: index) -> i32 {
  %zero = arith.constant 0 : i32
  %lanes = vector.transfer_read %x[%start], %zero : memref<?xi32>, vector<4xi32>
  %sum = vector.reduction <add>, %lanes : vector<4xi32> into i32
  return %sum : i32
}
