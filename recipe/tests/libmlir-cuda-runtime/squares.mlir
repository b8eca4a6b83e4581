// Copies 0 to 7 to the device, squares them there, and prints what comes back.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %host = memref.alloca() : memref<8xi32>
  scf.for %i = %c0 to %c8 step %c1 {
    %value = arith.index_cast %i : index to i32
    memref.store %value, %host[%i] : memref<8xi32>
  }

  %started = gpu.wait async
  %device, %allocated = gpu.alloc async [%started] () : memref<8xi32>
  %sent = gpu.memcpy async [%allocated] %device, %host : memref<8xi32>, memref<8xi32>
  gpu.wait [%sent]
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %i = gpu.global_id x
    %value = memref.load %device[%i] : memref<8xi32>
    %square = arith.muli %value, %value : i32
    memref.store %square, %device[%i] : memref<8xi32>
    gpu.terminator
  }
  %resumed = gpu.wait async
  %received = gpu.memcpy async [%resumed] %host, %device : memref<8xi32>, memref<8xi32>
  %freed = gpu.dealloc async [%received] %device : memref<8xi32>
  gpu.wait [%freed]

  %any = memref.cast %host : memref<8xi32> to memref<*xi32>
  call @printMemrefI32(%any) : (memref<*xi32>) -> ()
  return
}

func.func private @printMemrefI32(memref<*xi32>)
