// Fault: a converting copy of a fill folds to a fill, which converts as signed or does not verify
// Where: LinalgOps.cpp, FoldFillWithCopy and FoldFillWithTensorExtract
// Versions: 21, 22
// Shown by: --canonicalize
// Avoided by: mlir.jit.upstream.folds.spell_out_conversions
// Arguments: [-1]
// Right: [255]
func.func @f(%x: i8) -> tensor<1xi32> {
  %narrow = tensor.empty() : tensor<1xi8>
  %wide = tensor.empty() : tensor<1xi32>
  %filled = linalg.fill ins(%x : i8) outs(%narrow : tensor<1xi8>) -> tensor<1xi8>
  %r = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%filled : tensor<1xi8>) outs(%wide : tensor<1xi32>)
    -> tensor<1xi32>
  return %r : tensor<1xi32>
}
