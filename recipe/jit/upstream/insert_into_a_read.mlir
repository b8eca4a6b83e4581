// Fault: unrolling a read crashes if its one use is as the destination of an insertion
// Where: VectorToSCF.cpp, UnrollTransferReadConversion
// Versions: 21, 22
// Shown by: --convert-vector-to-scf=full-unroll
// Avoided by: mlir.jit.upstream.transfers.protect
// Arguments: [[[1, 2], [3, 4]], 9]
// Right: 16
func.func @f(%matrix: memref<2x2xi32>, %x: i32) -> i32 {
  %zero = arith.constant 0 : index
  %old = vector.transfer_read %matrix[%zero, %zero], %x : memref<2x2xi32>, vector<2x2xi32>
  %new = vector.insert %x, %old[1, 0] : i32 into vector<2x2xi32>
  %flat = vector.shape_cast %new : vector<2x2xi32> to vector<4xi32>
  %sum = vector.reduction <add>, %flat : vector<4xi32> into i32
  return %sum : i32
}
