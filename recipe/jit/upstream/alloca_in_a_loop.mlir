// Fault: scf.for is an allocation scope, but its lowering frees no memref.alloca, so a long loop overflows the stack.
// Where: mlir/lib/Conversion/SCFToControlFlow/SCFToControlFlow.cpp, ForLowering
// Versions: 21, 22
// Shown by: --convert-scf-to-cf --finalize-memref-to-llvm
// Avoided by: mlir.jit.frontend.checks.promises.withdraw
// Arguments: [100000, 5]
// Right: 99999
func.func @f(%count: index, %at: index) -> index {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %last = scf.for %i = %zero to %count step %one iter_args(%old = %zero) -> index {
    %cells = memref.alloca() : memref<1024xindex>
    memref.store %i, %cells[%at] : memref<1024xindex>
    %where = arith.minui %at, %count : index
    %new = memref.load %cells[%where] : memref<1024xindex>
    scf.yield %new : index
  }
  return %last : index
}
