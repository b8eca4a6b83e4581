memref.global constant @left : memref<3xi32> = dense<[1, 2, 3]>
memref.global constant @right : memref<3xi32> = dense<[1, 2, 4]>
func.func private @verifyMemRefI32(memref<*xi32>, memref<*xi32>) -> i64 attributes {llvm.emit_c_interface}

// Returns the number of elements that differ.
func.func @main() -> i32 {
  %left = memref.get_global @left : memref<3xi32>
  %right = memref.get_global @right : memref<3xi32>
  %a = memref.cast %left : memref<3xi32> to memref<*xi32>
  %b = memref.cast %right : memref<3xi32> to memref<*xi32>
  %wide = call @verifyMemRefI32(%a, %b) : (memref<*xi32>, memref<*xi32>) -> i64
  %count = arith.trunci %wide : i64 to i32
  return %count : i32
}
