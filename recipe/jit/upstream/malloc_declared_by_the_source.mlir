// Fault: memref.alloc cannot be lowered if the module declares malloc with another type than the lowering would.
// Where: lib/Dialect/LLVMIR/IR/FunctionCallUtils.cpp, lookupOrCreateFn
// Versions: 21, 22
// Shown by: --convert-func-to-llvm --finalize-memref-to-llvm
// Avoided by: mlir.jit.upstream.declarations.set_apart
// Arguments: [7]
// Right: [7]
func.func private @malloc(i64) -> i64
func.func private @free(i64)

func.func @f(%x: i64) -> memref<1xi64> {
  %block = func.call @malloc(%x) : (i64) -> i64
  func.call @free(%block) : (i64) -> ()
  %zero = arith.constant 0 : index
  %r = memref.alloc() : memref<1xi64>
  memref.store %x, %r[%zero] : memref<1xi64>
  return %r : memref<1xi64>
}
