// Two launches: the second reads what the first wrote, so main prints the fourth powers of 0 to 7.
module attributes {
  gpu.container_module,
  spirv.target_env = #spirv.target_env<
    #spirv.vce<v1.0, [Shader], [SPV_KHR_storage_buffer_storage_class]>, #spirv.resource_limits<>>
} {
  gpu.module @kernels {
    gpu.func @square(%in: memref<8xi32>, %out: memref<8xi32>) kernel
        attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [4, 1, 1]>} {
      %i = gpu.global_id x
      %value = memref.load %in[%i] : memref<8xi32>
      %square = arith.muli %value, %value : i32
      memref.store %square, %out[%i] : memref<8xi32>
      gpu.return
    }
  }

  func.func @main() -> i32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %c8 = arith.constant 8 : index
    %a = memref.alloca() : memref<8xi32>
    %b = memref.alloca() : memref<8xi32>
    scf.for %i = %c0 to %c8 step %c1 {
      %value = arith.index_cast %i : index to i32
      memref.store %value, %a[%i] : memref<8xi32>
    }
    gpu.launch_func @kernels::@square blocks in (%c2, %c1, %c1) threads in (%c4, %c1, %c1)
        args(%a : memref<8xi32>, %b : memref<8xi32>)
    gpu.launch_func @kernels::@square blocks in (%c2, %c1, %c1) threads in (%c4, %c1, %c1)
        args(%b : memref<8xi32>, %a : memref<8xi32>)
    %any = memref.cast %a : memref<8xi32> to memref<*xi32>
    call @printMemrefI32(%any) : (memref<*xi32>) -> ()
    %success = arith.constant 0 : i32
    return %success : i32
  }

  func.func private @printMemrefI32(memref<*xi32>)
}
