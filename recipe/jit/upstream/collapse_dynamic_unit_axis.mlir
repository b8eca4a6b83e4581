// Fault: a collapsed group gets the stride of its last dynamic axis, even if that has one element
// Where: ExpandStridedMetadata.cpp, getCollapsedStride
// Versions: 21, 22
// Shown by: --expand-strided-metadata
// Avoided by: mlir.jit.upstream.views.reshape
// Arguments: [[[1, 2], [3, 4]], 1]
// Right: [1, 3]
!column = memref<2x?xi32, strided<[2, 1]>>
!flat = memref<?xi32, strided<[?]>>
func.func @f(%matrix: memref<2x2xi32>, %width: index) -> !flat {
  %column = memref.subview %matrix[0, 0] [2, %width] [1, 1] : memref<2x2xi32> to !column
  %r = memref.collapse_shape %column [[0, 1]] : !column into !flat
  return %r : !flat
}
