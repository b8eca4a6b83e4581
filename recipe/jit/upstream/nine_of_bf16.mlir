// Fault: LLVM aborts on a load of 9 bf16 that are stored again, if the processor has AVX-512's bf16 instructions
// Where: LLVM's LegalizeFloatTypes.cpp, SoftPromoteHalfOperand
// Versions: 21, 22
// Shown by: --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts, piped into mlir-translate --mlir-to-llvmir and llc -mcpu=znver5
// Avoided by: mlir.jit.upstream.flushing.forbid
// Arguments: [[1, 2, 3, 4, 5, 6, 7, 8, 9], [0, 0, 0, 0, 0, 0, 0, 0, 0]]
// Right: 9
func.func @f(%a: memref<9xbf16>, %b: memref<9xbf16>) -> f32 {
  %first = arith.constant 0 : index
  %last = arith.constant 8 : index
  %v = vector.load %a[%first] : memref<9xbf16>, vector<9xbf16>
  vector.store %v, %b[%first] : memref<9xbf16>, vector<9xbf16>
  %x = memref.load %b[%last] : memref<9xbf16>
  %r = arith.extf %x : bf16 to f32
  return %r : f32
}
