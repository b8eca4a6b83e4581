// Fault: no pass lowers an atomic product.
// Where: mlir/lib/Conversion/MemRefToLLVM/MemRefToLLVM.cpp, matchSimpleAtomicOp
// Versions: 21, 22
// Shown by: --memref-expand --finalize-memref-to-llvm
// Avoided by: mlir.jit.backend.atomics.spell_out
// Arguments: [[3], 5]
// Right: 15
func.func @f(%m: memref<1xi32>, %x: i32) -> i32 {
  %zero = arith.constant 0 : index
  %old = memref.atomic_rmw muli %x, %m[%zero] : (i32, memref<1xi32>) -> i32
  %new = memref.load %m[%zero] : memref<1xi32>
  return %new : i32
}
