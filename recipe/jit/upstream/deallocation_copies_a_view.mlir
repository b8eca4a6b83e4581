// Fault: a returned view is cloned, and a clone with strides cannot be lowered
// Where: OwnershipBasedBufferDeallocation.cpp, materializeMemrefWithGuaranteedOwnership
// Versions: 21, 22
// Shown by: --buffer-deallocation-pipeline --convert-bufferization-to-memref
// Avoided by: mlir.jit.upstream.ownership.deallocate
// Arguments: [[1, 2, 3, 4]]
// Right: [2, 4]
func.func @f(%x: memref<4xi32>) -> memref<2xi32, strided<[2], offset: 1>> {
  %r = memref.subview %x[1] [2] [2] : memref<4xi32> to memref<2xi32, strided<[2], offset: 1>>
  return %r : memref<2xi32, strided<[2], offset: 1>>
}
