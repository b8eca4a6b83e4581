// Fault: A masked maximumf fills its other lanes with the negative number nearest to 0, and minimumf with a finite one.
// Where: Conversion/VectorToLLVM/ConvertVectorToLLVM.cpp, getMaskNeutralValue
// Versions: 21, 22
// Shown by: --convert-vector-to-llvm
// Avoided by: mlir.jit.upstream.masked_extremes.unmask
// Arguments: [-3.0, inf, 2]
// Right: (-3, inf)
func.func @f(%x: f32, %y: f32, %n: index) -> (f32, f32) {
  %mask = vector.create_mask %n : vector<4xi1>
  %xs = vector.broadcast %x : f32 to vector<4xf32>
  %ys = vector.broadcast %y : f32 to vector<4xf32>
  %most = vector.mask %mask { vector.reduction <maximumf>, %xs : vector<4xf32> into f32 } : vector<4xi1> -> f32
  %least = vector.mask %mask { vector.reduction <minimumf>, %ys : vector<4xf32> into f32 } : vector<4xi1> -> f32
  return %most, %least : f32, f32
}
