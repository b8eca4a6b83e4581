// Fault: an atomic update of a float becomes an `llvm.cmpxchg` of floats, which does not verify.
// Where: mlir/lib/Conversion/MemRefToLLVM/MemRefToLLVM.cpp, GenericAtomicRMWOpLowering
// Versions: 21, 22
// Shown by: --convert-to-llvm
// Avoided by: mlir.jit.backend.atomics.spell_out
// Arguments: [[3]]
// Right: 9
func.func @f(%m: memref<1xf32>) -> f32 {
  %zero = arith.constant 0 : index
  %ignored = memref.generic_atomic_rmw %m[%zero] : memref<1xf32> {
  ^bb0(%x: f32):
    %square = arith.mulf %x, %x : f32
    memref.atomic_yield %square : f32
  }
  %new = memref.load %m[%zero] : memref<1xf32>
  return %new : f32
}
