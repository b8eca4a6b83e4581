// Fault: a splat of -0 becomes `zeroinitializer`, which is +0
// Where: ModuleTranslation.cpp, getLLVMConstant
// Versions: 21
// Shown by: --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts, piped into mlir-translate --mlir-to-llvmir
// Avoided by: mlir.jit.upstream.negative_zeros.keep
// Arguments: [1]
// Right: (-inf, -inf)
memref.global "private" @zeros : memref<3xf32> = dense<-0.0>
func.func @f(%i: index) -> (f32, f32) {
  %one = arith.constant 1.0 : f32
  %global = memref.get_global @zeros : memref<3xf32>
  %a = memref.load %global[%i] : memref<3xf32>
  %r = arith.divf %one, %a : f32
  %rows = arith.constant dense<-0.0> : vector<2x2xf32>
  %changed = vector.insert %one, %rows[0, 0] : f32 into vector<2x2xf32>
  %b = vector.extract %changed[0, %i] : f32 from vector<2x2xf32>
  %s = arith.divf %one, %b : f32
  return %r, %s : f32, f32
}
