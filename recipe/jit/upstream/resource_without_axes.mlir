// Fault: a global of rank zero whose value is a resource crashes
// Where: MemRefToLLVM.cpp, GlobalMemrefOpLowering
// Versions: 21, 22
// Shown by: --finalize-memref-to-llvm
// Avoided by: mlir.jit.backend.literals.decode
// Right: 7
memref.global constant @seven : memref<i32> = dense_resource<seven>
func.func @f() -> memref<i32> {
  %r = memref.get_global @seven : memref<i32>
  return %r : memref<i32>
}
{-# dialect_resources: {builtin: {seven: "0x0400000007000000"}} #-}
