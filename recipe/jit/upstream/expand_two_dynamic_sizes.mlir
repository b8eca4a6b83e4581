// Fault: an expand_shape with two dynamic sizes in one group crashes
// Where: ExpandStridedMetadata.cpp, getExpandedSizes
// Versions: 21, 22
// Shown by: --expand-strided-metadata
// Avoided by: mlir.jit.upstream.views.reshape
// Arguments: [[1, 2, 3, 4, 5, 6], 3, 2]
// Right: [[1, 2], [3, 4], [5, 6]]
func.func @f(%flat: memref<?xi32>, %rows: index, %columns: index) -> memref<?x?xi32> {
  %r = memref.expand_shape %flat [[0, 1]] output_shape [%rows, %columns] : memref<?xi32> into memref<?x?xi32>
  return %r : memref<?x?xi32>
}
