// Fault: one async op, or a loop made of branches, makes deallocation refuse the whole module
// Where: OwnershipBasedBufferDeallocation.cpp, verifyOperationPreconditions and verifyFunctionPreconditions
// Versions: 21, 22
// Shown by: --buffer-deallocation-pipeline
// Avoided by: mlir.jit.upstream.hiding.hide
// Arguments: [[1, 2], 3]
// Right: [1, 2]
func.func @f(%start: memref<2xi32>, %turns: index) -> memref<2xi32> {
  %token = async.execute { async.yield }
  async.await %token : !async.token
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %r = scf.for %i = %zero to %turns step %one iter_args(%old = %start) -> memref<2xi32> {
    %new = memref.alloc() : memref<2xi32>
    memref.copy %old, %new : memref<2xi32> to memref<2xi32>
    scf.yield %new : memref<2xi32>
  }
  return %r : memref<2xi32>
}
