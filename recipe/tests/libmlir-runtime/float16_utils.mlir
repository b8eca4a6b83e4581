func.func private @printF16(i16)
func.func private @putchar(i32) -> i32
func.func private @fflush(!llvm.ptr) -> i32

func.func @main() -> i32 {
  // The bits of 2.5.
  %half = arith.constant 0x4100 : i16
  call @printF16(%half) : (i16) -> ()
  %newline = arith.constant 10 : i32
  call @putchar(%newline) : (i32) -> i32
  %all = llvm.mlir.zero : !llvm.ptr
  %status = call @fflush(%all) : (!llvm.ptr) -> i32
  return %status : i32
}
